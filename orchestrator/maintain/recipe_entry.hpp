#pragma once

#include "maintain/new_entry.hpp"
#include "maintain/recipe.hpp"

namespace wheelhouse {

/// Where a repository keeps its copy of one of a recipe's patches.
fs::path patch_path(const Recipe& recipe, const std::string& patch);

/// The recipe's entry, fitted to the repository's matrix. `draft` has the name, source and builder.
NewEntry entry_from_recipe(const Config& config, const Row& draft, const Recipe& recipe,
                           const EntryOverrides& overrides);

}  // namespace wheelhouse
