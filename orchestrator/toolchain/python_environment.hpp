#pragma once

#include <string>
#include "config/config.hpp"
#include "toolchain/installer.hpp"

#include "host/python.hpp"
#include "matrix/row.hpp"
#include "toolchain/progress.hpp"

namespace wheelhouse {

/// A virtual environment.
struct PythonEnvironment {
  fs::path folder;

  fs::path bin() const { return folder / "bin"; }
  fs::path python() const { return bin() / "python"; }
  fs::path site_packages() const;
};

/// The environment, in the cache folder, with the common build tools and the row's torch. It is made once
/// for all rows of a stack and Python, and nothing is installed into it later.
PythonEnvironment shared_environment(const Config& config, const Row& row, const Python& python,
                                     Progress& progress);

/// A new environment that sees the packages in the `shared` folders, and takes whatever one builder installs.
PythonEnvironment private_environment(const fs::path& folder, const std::vector<std::string>& shared,
                                      const Python& python, Progress& progress);

/// Gives `environment` the torch in `from`, a shared environment's site-packages, and its dependencies,
/// without the build tools. Each file is a link of its own, so an installer that replaces a package leaves
/// `from` as it is.
void link_torch_into(const PythonEnvironment& environment, const fs::path& from);

/// Installs the target's torch into the installer's environment: from `torch_index` unless that is empty,
/// else from the default index if the build there is for the target's CUDA, else from torch's own index.
/// Then imports it, and refuses one for another CUDA or C++ ABI.
void install_torch(const Installer& installer, const Target& target, const std::string& torch_index);

}  // namespace wheelhouse
