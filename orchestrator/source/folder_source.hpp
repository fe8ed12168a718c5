#pragma once

#include <set>
#include <string>
#include <vector>

#include "matrix/row.hpp"

namespace wheelhouse {

/// The row's `path` and `sources`: tidy, relative to the repository, and `path` first.
std::vector<fs::path> source_folders(const Row& row);

/// The file, or the files in the folder that `hash_folders` would take. All relative to the repository.
std::set<fs::path> files_under(const Config& config, const fs::path& path);

/// The sha256 of the names, bytes, executable bits and link targets under the folders. Left out are .git,
/// .wheelhouse, what git ignores, and versions.yaml unless `folders` names it.
std::string hash_folders(const Config& config, const std::vector<fs::path>& folders);

/// Copies the same files to the same places under `destination`. Returns the hash of what it wrote.
std::string copy_folders(const Config& config, const std::vector<fs::path>& folders,
                         const fs::path& destination);

}  // namespace wheelhouse
