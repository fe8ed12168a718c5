#pragma once

#include <string>
#include <vector>

#include "config/yaml.hpp"
#include "maintain/yaml_splices.hpp"

namespace wheelhouse {

/// The keys that lead from the top of a document to a value.
using KeyPath = std::vector<std::string>;

/// Changes the bytes of a YAML file, and keeps all that are not concerned. Each change is parsed, and has
/// to mean the old document with exactly that change. Otherwise it is an Error, and the bytes stay.
class YamlEditor {
 public:
  /// `file` is only for messages.
  YamlEditor(std::string bytes, fs::path file);

  const std::string& bytes() const { return bytes_; }

  /// The value exists. If it comes from an alias or a merge key, the map gets one of its own.
  void set(const KeyPath& path, const std::string& text);
  /// The same for a value that may be missing.
  void put(const KeyPath& path, const std::string& text);
  /// To the list or map at `path`. A map that is missing is made.
  void append(const KeyPath& path, const YamlNode& item);

 private:
  /// Takes the first of `proposals` that gives `wanted`, which differs from the document at `path`.
  void apply(const std::vector<Splices>& proposals, const YamlNode& wanted, const KeyPath& path,
             std::string_view by_hand);

  std::string bytes_;
  fs::path file_;
  YamlDocument document_;
};

}  // namespace wheelhouse
