#pragma once

#include "wheel/gpu_arch.hpp"

namespace wheelhouse {

/// Machine code, or PTX that the driver compiles on first use.
enum class GpuCodeKind { cubin, ptx };

/// What a piece of device code was compiled for.
struct GpuCode {
  GpuCodeKind kind = GpuCodeKind::cubin;
  GpuArch arch;

  /// CUDA's compatibility rules, for a GPU of this compute capability. The GPU's suffix is ignored.
  bool runs_on(const GpuArch& gpu) const;
  /// Whether it is what an item of a GPU list asks for, as machine code or as PTX.
  bool meets(GpuCodeKind wanted_kind, const GpuArch& wanted) const;

  auto operator<=>(const GpuCode&) const = default;
};

}  // namespace wheelhouse
