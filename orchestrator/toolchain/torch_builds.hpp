#pragma once

#include <optional>
#include <string>

#include "config/config.hpp"
#include "toolchain/installer.hpp"

// What the default package index has of torch. No wheel is downloaded to find out.

namespace wheelhouse {

/// The CUDA, as "13.0", of its build for the installer's Python. Nothing if it has none with CUDA.
std::optional<std::string> cuda_of_default_torch(const Installer& installer, const std::string& torch);

/// Its builds that are nearest to a target which it lacks, each as "torch 2.6.0, CUDA 12.4, Python 3.12".
std::vector<std::string> nearest_torch_builds(const Installer& installer, const Target& target);

}  // namespace wheelhouse
