#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "config/problems.hpp"

namespace wheelhouse {

/// A YAML value with aliases and merge keys resolved. What came through an alias has its anchor's position.
struct YamlNode {
  enum class Kind { null, scalar, list, map };

  Kind kind = Kind::null;
  Position position;
  /// A scalar as it was typed, less its quotes.
  std::string text;
  /// Neither quoted nor tagged, so YAML would infer its type.
  bool plain = false;
  /// A list's items, or a map's values in file order.
  std::vector<YamlNode> children;
  /// Set on the values of a map.
  std::string key;
  Position key_position;

  /// Null if this is not a map with that key.
  const YamlNode* find(std::string_view name) const;
  /// Its own position if it is not a list with that item.
  Position position_of_item(std::string_view item) const;
};

struct YamlDocument {
  /// See decode_text.
  std::string text;
  YamlNode root;
};

/// Adds to `problems`. If the rest of the file cannot be understood, it throws them.
YamlDocument parse_yaml(std::string_view bytes, const fs::path& file, Problems& problems);

}  // namespace wheelhouse
