#pragma once

#include <cstdint>

#include "os/error.hpp"
#include "wheel/platform.hpp"

namespace wheelhouse {

CpuArch host_arch();
/// "2.36". Empty if the C library is another.
std::string host_glibc();

/// What this process may use, within the limits of its container.
struct Resources {
  int cores = 1;
  uint64_t free_memory = 0;
};

/// `root` is the folder that holds proc/ and sys/.
Resources available_resources(const fs::path& root = "/");

}  // namespace wheelhouse
