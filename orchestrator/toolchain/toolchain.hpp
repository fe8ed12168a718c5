#pragma once

#include <map>
#include <optional>
#include <string>

#include "host/python.hpp"
#include "matrix/row.hpp"
#include "os/environment.hpp"
#include "toolchain/progress.hpp"

namespace wheelhouse {

/// The Python, torch, CUDA and compiler for one row, installed and checked.
struct Toolchain {
  /// That of the environment, and the one that it was made from.
  fs::path python;
  Python base_python;
  /// The row's own folder, absolute.
  fs::path work_folder;
  /// Where torch is installed, and all the folders of packages that a builder sees.
  fs::path shared_packages;
  std::vector<std::string> package_folders;
  /// Where the builder's own installs go.
  fs::path own_packages;
  /// Empty if the row needs no CUDA.
  fs::path cuda_home;
  /// That of the compiler which was fetched. Empty with the host's compiler.
  std::string glibc;
  /// The whole environment for a builder, short of the row's own variables.
  Environment environment;
  /// What was really used, for the record: "python", "torch", "nvcc", "cxx" and so on.
  std::map<std::string, std::string> versions;
};

/// Why this host cannot build the row, and what would help; nothing if it can.
std::optional<std::string> why_not_buildable(const Row& row);

/// What all rows of a stack and Python share. It has no work folder, and nothing may be installed into it.
Toolchain shared_toolchain(const Config& config, const Row& row, Progress& progress);
/// `work_folder` is the row's own, and the caller has locked it.
Toolchain prepare_toolchain(const Config& config, const Row& row, const fs::path& work_folder,
                            Progress& progress);

/// An Error if a builder has put another torch, in the row's own environment, in front of the row's.
void check_torch_was_kept(const Row& row, const Toolchain& toolchain);

}  // namespace wheelhouse
