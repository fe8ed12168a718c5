#pragma once

#include <cstdint>

#include "os/error.hpp"
#include "wheel/platform.hpp"

namespace wheelhouse {

CpuArch host_arch();
/// "2.36". Empty if the C library is another.
std::string host_glibc();

/// The glibc to build against for a system that has this one: "2.28", or "2.17" if that is too new.
std::string glibc_to_build_for(const std::string& glibc);

/// 1 to 4, for x86-64 to x86-64-v4. 0 for another kind of CPU, or if `root` has no proc/cpuinfo.
int x86_level(const fs::path& root);

/// What this process may use, within the limits of its container.
struct Resources {
  int cores = 1;
  uint64_t free_memory = 0;
};

/// `root` is the folder that holds proc/ and sys/.
Resources available_resources(const fs::path& root = "/");

}  // namespace wheelhouse
