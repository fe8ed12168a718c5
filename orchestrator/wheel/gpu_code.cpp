#include "wheel/gpu_code.hpp"

#include <utility>

namespace wheelhouse {
namespace {

// Cubins for Jetson parts (Nano, TX2, Xavier, Orin, Thor) do not run on other GPUs of their major version.
bool is_jetson(const GpuArch& arch) {
  const int number = arch.major * 10 + arch.minor;
  return number == 53 || number == 62 || number == 72 || number == 87 || number == 101;
}

}  // namespace

bool GpuCode::runs_on(const GpuArch& gpu) const {
  if (kind == GpuCodeKind::ptx && arch.suffix == 0) {
    return std::pair(gpu.major, gpu.minor) >= std::pair(arch.major, arch.minor);
  }
  const bool is_exact = arch.suffix == 'a' || is_jetson(arch);
  return gpu.major == arch.major && (is_exact ? gpu.minor == arch.minor : gpu.minor >= arch.minor);
}

// A suffix in a request asks for instructions that plain code lacks, and "+PTX" asks for later GPUs too. So
// only a plain request for machine code is met by whatever runs on that GPU.
bool GpuCode::meets(GpuCodeKind wanted_kind, const GpuArch& wanted) const {
  const bool any_suffix_will_do = kind == GpuCodeKind::cubin && wanted.suffix == 0;
  return kind == wanted_kind && runs_on(wanted) && (any_suffix_will_do || arch.suffix == wanted.suffix);
}

}  // namespace wheelhouse
