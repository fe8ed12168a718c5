#pragma once

#include <optional>
#include <string>
#include <vector>
#include "maintain/project_survey.hpp"
#include "maintain/recipe.hpp"

#include "config/yaml.hpp"
#include "matrix/row.hpp"

namespace wheelhouse {

/// What the user has decided about a new component. Whatever is empty comes from its source or its recipe.
struct EntryOverrides {
  std::vector<std::string> wheel_packages;
  std::optional<bool> requires_torch;
  std::optional<bool> requires_cuda;
  std::optional<bool> portable;
  std::string gpu_list;
  /// The same, but it does not say that the project needs CUDA.
  std::string gpu_list_if_cuda;
};

constexpr const char* kAsked = "as asked";

/// Which rows of the matrix would all make the same wheel.
enum class SameWheel { none, every_python, every_row };

/// A component's entry while it is being written.
struct NewEntry {
  /// For `components`.
  YamlNode node;
  /// The key, its value and the reason, for each key that was not dictated by the source's address.
  std::vector<std::vector<std::string>> choices;

  /// With the name, source and builder of `draft`.
  explicit NewEntry(const Row& draft);

  /// Tells of a value without writing it.
  void explain(YamlNode value, const std::string& reason);
  /// Writes it, in the place of any value that the key has.
  void choose(const YamlNode& value, const std::string& reason);
  /// Keeps the component to the rows that it supports and needs. Having none is an Error.
  void choose_rows(const std::vector<Target>& matrix, const std::string& requires_python, SameWheel same);
};

/// The list without the GPUs that the nvcc of some entry of the matrix does not know.
std::string without_unknown_gpus(const std::string& gpu_list, const std::vector<Target>& matrix);

/// The entry for a project that has no recipe. `draft` has the component's name, source and builder.
NewEntry compose_entry(const Config& config, const Row& draft, const ProjectSurvey& project,
                       const EntryOverrides& overrides);

/// Where a repository keeps its copy of one of a recipe's patches.
fs::path patch_path(const Recipe& recipe, const std::string& patch);

/// The recipe's entry, fitted to the repository's matrix. `draft` has the name, source and builder.
NewEntry entry_from_recipe(const Config& config, const Row& draft, const Recipe& recipe,
                           const EntryOverrides& overrides);

}  // namespace wheelhouse
