#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "wheel/gpu_code.hpp"

namespace wheelhouse {

/// One piece of code that nvcc puts into an object.
struct NvccTarget {
  /// The virtual architecture that the front end compiles the source for.
  GpuArch source;
  GpuCode code;

  auto operator<=>(const NvccTarget&) const = default;
};

using NvccTargets = std::set<NvccTarget>;

/// As nvcc spells it: "sm_90a" for machine code, "compute_90a" for PTX.
std::string nvcc_name(const GpuCode& code);
std::set<GpuArch> sources_of(const NvccTargets& targets);

/// The arguments of nvcc, with the targets taken out.
struct NvccCall {
  std::vector<std::string> other_arguments;
  /// Empty where nvcc chooses: by default, and for `native`, `all` and `all-major`.
  NvccTargets targets;

  /// Nothing if a target is neither machine code nor PTX, or may be in an option file.
  static std::optional<NvccCall> parse(const std::vector<std::string>& arguments);

  std::vector<std::string> arguments() const;
};

}  // namespace wheelhouse
