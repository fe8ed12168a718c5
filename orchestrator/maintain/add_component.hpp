#pragma once

#include <string>

#include "maintain/new_entry.hpp"

namespace wheelhouse {

/// As typed, so local paths start from the current folder.
struct AddRequest {
  std::string name;
  std::string url;
  std::string sdist;
  std::string path;
  /// Empty for the recipe's, or else the newest release.
  std::string ref;
  /// A script to use if it exists, and else to write. Empty for a new one that is named after the component.
  std::string builder;
  EntryOverrides overrides;

  /// Without one, the name must be that of a recipe.
  bool has_source() const { return !(url + sdist + path).empty(); }
};

/// A component, and the files that it needs.
struct Addition {
  NewEntry entry;
  std::string builder;
  /// Empty if the repository has that builder.
  std::string script;
  std::map<fs::path, std::string_view> patches;
  /// Empty for a recipe.
  ProjectSurvey project;
};

/// It reads the source, unless there is a recipe, and writes nothing.
Addition prepare_addition(const Config& config, const AddRequest& request);

struct AddedComponent {
  NewEntry entry;
  std::vector<Row> rows;
};

/// Writes the entry, the builder, any patches and the workflows, or nothing.
AddedComponent add_component(const fs::path& file, const AddRequest& request);

}  // namespace wheelhouse
