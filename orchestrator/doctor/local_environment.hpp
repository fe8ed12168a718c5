#pragma once

#include <memory>

#include "audit/report.hpp"
#include "host/accelerators.hpp"
#include "host/interpreter.hpp"
#include "wheel/platform.hpp"

namespace wheelhouse {

class HostLibraries;

/// Where wheels are to run: a machine, and one Python on it.
struct LocalEnvironment {
  CpuArch arch;
  /// Empty if the C library is another.
  std::string glibc;
  std::optional<Interpreter> python;
  std::vector<Accelerator> accelerators;
  /// The compute capabilities that wheels must serve, each once.
  std::vector<GpuArch> gpu_archs;
  /// 0 if it is unknown, or the CPU is of another kind.
  int x86_level = 0;
  uint64_t page_size = 0;
  /// Null until a wheel needs one, as listing them takes a while.
  mutable std::shared_ptr<HostLibraries> libraries;

  /// Null if there is none.
  const InstalledTorch* torch() const;
  const Accelerator* nvidia() const;
  /// The newest CUDA that the driver knows: "13.0", or only "13", or empty if that is unknown.
  std::string driver_cuda() const;
};

struct EnvironmentOptions {
  /// Empty for the one on PATH, if any.
  std::string python;
  /// If not empty, these stand for the machine's own GPUs.
  GpuList gpu_archs;
  fs::path root = "/";
  std::chrono::seconds smi_deadline{};
};

LocalEnvironment examine_environment(const EnvironmentOptions& options);

/// What is amiss whatever the wheel.
ProblemList environment_findings(const LocalEnvironment& here);

/// Why the driver cannot run `subject`, which is built with this CUDA. Nothing if it can, or is unknown.
std::optional<Problem> driver_obstacle(const LocalEnvironment& here, std::string_view subject,
                                       const std::string& cuda);

}  // namespace wheelhouse
