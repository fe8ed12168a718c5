#pragma once

#include <string>
#include <vector>

#include "config/yaml.hpp"

namespace wheelhouse {

/// One folder of recipes/, as it was built into the program.
struct Recipe {
  std::string name;
  std::string about;
  /// What its users should know. It may be empty.
  std::string notes;
  /// How far it was really run.
  std::string tested;
  /// Empty if any Python will do.
  std::string requires_python;
  bool fits_every_python = false;
  /// What a build for one GPU took. 0 if it was never timed.
  double cpu_minutes = 0;
  /// For `components`, without a builder, and with patches by their names in the folder.
  YamlNode entry;

  const std::string& version() const { return entry.find("ref")->text; }
  /// One of the folder's files, such as build.sh or usage.py.
  std::string_view file(std::string_view file_name) const;
};

/// The value of a key of a recipe or its entry. Empty if it lacks the key.
std::string text_in(const YamlNode& map, std::string_view key);

/// Sorted by name.
const std::vector<Recipe>& all_recipes();

/// Names are compared as those of packages are. Null if there is none.
const Recipe* find_recipe(std::string_view name);

/// For a name that has no recipe: "did you mean a or b?", or else where the list is.
std::string advise_on_recipe(std::string_view name);

}  // namespace wheelhouse
