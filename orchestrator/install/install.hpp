#pragma once

#include <string>
#include <vector>

#include "wheel/gpu_arch.hpp"

namespace wheelhouse {

struct InstallRequest {
  /// Each is NAME or NAME==VERSION.
  std::vector<std::string> packages;
  /// An interpreter or an environment's folder. Empty for the active environment.
  std::string python;
  /// Asked first, unless it is empty.
  std::string index;
  /// If not empty, these stand for the machine's own GPUs.
  GpuList gpu_archs;
  bool is_dry_run = false;
};

/// Puts the packages into an environment, with wheels that fit its torch and the GPUs, and imports them.
void install_packages(const InstallRequest& request);

}  // namespace wheelhouse
