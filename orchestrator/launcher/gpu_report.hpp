#pragma once

#include <optional>

#include "launcher/device_step.hpp"
#include "launcher/journal.hpp"

namespace wheelhouse {

/// What the launchers of one build did about nvcc's targets.
struct GpuReport {
  /// A line of targets for each file.
  std::vector<std::string> dropped;
  std::vector<std::string> added;
  std::vector<std::string> shared_ptx;
  std::vector<std::string> left_alone;
  std::vector<DeviceStep> steps;
  std::vector<DeviceStep> unlisted_steps;

  static GpuReport read(const Journal& journal);

  bool stored_a_step() const;
  std::vector<std::string> summary() const;
  /// What enforce_arch_list would have saved, if anything.
  std::optional<std::string> advice() const;
};

}  // namespace wheelhouse
