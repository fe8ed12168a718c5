#include "doctor/local_environment.hpp"

#include <unistd.h>

#include <array>
#include <set>

#include "host/machine.hpp"
#include "os/environment.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

/// A CUDA major version, and the oldest driver that runs all its minor versions. Newest first.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kOldestDrivers{
    {{"13", "580"}, {"12", "525"}, {"11", "450"}, {"10", "410"}}};

std::string_view major_of(std::string_view version) { return split_once(version, ".").first; }

std::optional<Interpreter> python_on_path() {
  for (const char* name : {"python3", "python"}) {
    if (find_program(name)) {
      return inspect_interpreter(name);
    }
  }
  return std::nullopt;
}

}  // namespace

const InstalledTorch* LocalEnvironment::torch() const {
  return python && python->torch ? &*python->torch : nullptr;
}

const Accelerator* LocalEnvironment::nvidia() const {
  return find_by(accelerators, kNvidia, &Accelerator::vendor);
}

std::string LocalEnvironment::driver_cuda() const {
  if (nvidia() == nullptr) {
    return "";
  }
  if (!nvidia()->driver_cuda.empty() || !Version::parse(nvidia()->driver)) {
    return nvidia()->driver_cuda;
  }
  for (const auto& [cuda, oldest] : kOldestDrivers) {
    if (!is_newer(oldest, nvidia()->driver)) {
      return std::string(cuda);
    }
  }
  return "";
}

LocalEnvironment examine_environment(const EnvironmentOptions& options) {
  LocalEnvironment here{
      .arch = host_arch(),
      .glibc = host_glibc(),
      .python = options.python.empty() ? python_on_path() : inspect_interpreter(options.python),
      .accelerators = find_accelerators(options.root, options.smi_deadline),
      .x86_level = x86_level(options.root),
      .page_size = static_cast<uint64_t>(sysconf(_SC_PAGESIZE))};
  std::set<GpuArch> archs;
  for (const GpuRequest& request : options.gpu_archs) {
    archs.insert({request.arch.major, request.arch.minor});
  }
  if (archs.empty() && here.nvidia() != nullptr) {
    for (const Gpu& gpu : here.nvidia()->gpus) {
      if (gpu.capability) {
        archs.insert(*gpu.capability);
      }
    }
  }
  here.gpu_archs.assign(archs.begin(), archs.end());
  return here;
}

ProblemList environment_findings(const LocalEnvironment& here) {
  ProblemList findings;
  for (const Accelerator& accelerator : here.accelerators) {
    if (!accelerator.fault.empty()) {
      findings.push_back(
          {"smi", Severity::warning,
           fmt::format("no {} device is known to be usable: {}", accelerator.vendor, accelerator.fault),
           "check the driver; in a container, check that the devices are passed in"});
    }
  }
  if (const InstalledTorch* torch = here.torch()) {
    if (auto obstacle = driver_obstacle(here, "torch " + torch->version, torch->cuda)) {
      findings.push_back(std::move(*obstacle));
    }
    if (torch->cuda.empty() && here.nvidia() != nullptr && !here.nvidia()->gpus.empty()) {
      findings.push_back({"cuda", Severity::warning,
                          fmt::format("torch {} is built without CUDA", torch->version),
                          "install a CUDA build of torch to use the GPUs"});
    }
  }
  return findings;
}

std::optional<Problem> driver_obstacle(const LocalEnvironment& here, std::string_view subject,
                                       const std::string& cuda) {
  const std::string known = here.driver_cuda();
  if (!is_newer(major_of(cuda), major_of(known))) {
    return std::nullopt;
  }
  std::string fix = "update the NVIDIA driver";
  for (const auto& [major, oldest] : kOldestDrivers) {
    if (major == major_of(cuda)) {
      fix += fmt::format(" to {} or newer", oldest);
    }
  }
  return Problem{"driver", Severity::error,
                 fmt::format("{} is built with CUDA {}, and driver {} runs nothing newer than CUDA {}.x",
                             subject, cuda, here.nvidia()->driver, major_of(known)),
                 fix};
}

}  // namespace wheelhouse
