#pragma once

#include <string>

#include "config/config.hpp"
#include "toolchain/installer.hpp"

namespace wheelhouse {

/// Installs the target's torch into the installer's environment: from `torch_index` unless that is empty,
/// else from the default index if the build there is for the target's CUDA, else from torch's own index.
/// Then imports it, and refuses one for another CUDA or C++ ABI.
void install_torch(const Installer& installer, const Target& target, const std::string& torch_index);

}  // namespace wheelhouse
