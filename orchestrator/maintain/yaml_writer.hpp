#pragma once

#include <string>
#include <vector>

#include "config/yaml.hpp"

namespace wheelhouse {

/// Plain if every reader of YAML would get this text back from it, and otherwise quoted.
YamlNode yaml_scalar(std::string key, std::string text);
YamlNode yaml_boolean(std::string key, bool value);
YamlNode yaml_list(std::string key, const std::vector<std::string>& items);
YamlNode yaml_map(std::string key, std::vector<YamlNode> values);

/// Writes new values in the manner of a file, which yaml-cpp's emitter cannot follow.
/// No text ends in a line end, and no first line is indented.
struct YamlWriter {
  char quote = '"';
  /// Keys and strings are quoted.
  bool is_json = false;
  /// "{ a: b }".
  bool pads_braces = false;
  size_t indent_step = 2;

  /// Each of these starts with the node's key, if it has one. `indent` is the column that it starts in.
  std::string on_one_line(const YamlNode& node) const;
  std::string as_block(const YamlNode& node, size_t indent) const;
  /// In braces, with a line for each key.
  std::string as_open_flow(const YamlNode& node, size_t indent) const;

 private:
  std::string quoted(const std::string& text) const;
  std::string key_of(const YamlNode& node) const;
};

/// A line end, and the next line's indentation.
inline std::string new_line(size_t indent) { return '\n' + std::string(indent, ' '); }

}  // namespace wheelhouse
