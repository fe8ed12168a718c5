#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "launcher/launch_settings.hpp"

namespace wheelhouse {

/// One run of nvcc's front end or assembler.
struct DeviceStep {
  /// "compute_90" for the front end, "sm_90" for the assembler.
  std::string target;
  /// In the StepCache.
  std::string key;
  bool was_cached = false;
  uint64_t cpu_milliseconds = 0;

  bool is_front_end() const { return target.starts_with("compute_"); }

  std::string line() const;
  static std::vector<DeviceStep> parse_lines(const std::vector<std::string>& lines);
};

/// What a launcher tells the steps of the nvcc that it runs, through their environment.
struct StepContext {
  /// The steps of this one compile keep a journal there.
  fs::path folder;
  fs::path cicc;
  fs::path ptxas;
  /// The library of mathematics that the front end links in.
  fs::path libdevice;
  std::string arch_list;

  static StepContext from_environment();
  void put_into(Environment& environment) const;

  /// For a comparison, the assembler leaves a target's machine code here.
  fs::path output_for(const std::string& target) const { return folder / target; }
};

/// Stands in for cicc or ptxas, whichever `arguments` starts with: runs the real one unless the cache has
/// what it would make. Returns its exit status.
int run_device_step(const std::vector<std::string>& arguments, const LaunchSettings& settings);

}  // namespace wheelhouse
