#pragma once

#include <string>
#include <vector>

#include "host/cached_folder.hpp"
#include "os/descriptor.hpp"

namespace wheelhouse {

/// Installs packages of conda-forge into an empty folder, through the mirror and the proxy that conda would
/// use. The client is first installed into the cache. `output` gets its progress.
void install_conda_packages(const fs::path& prefix, const std::vector<std::string>& specs, FolderState state,
                            const ByteSink& output);

/// The place in the cache for such a folder. `name` says what it holds.
fs::path conda_prefix(std::string_view name);

/// Each package in the folder as name-version-build, with spaces between them.
std::string conda_packages_in(const fs::path& prefix);

}  // namespace wheelhouse
