#pragma once

#include <map>
#include <string_view>

#include "wheel/gpu_code.hpp"

namespace wheelhouse {

/// How many cubins or PTX files there are for each target. Those that hold no code are left out.
using GpuCodeCounts = std::map<GpuCode, size_t>;

struct GpuContents {
  GpuCodeCounts counts;
  /// The newest version of the PTX language in it, as major and minor. Zeros without PTX.
  std::pair<unsigned, unsigned> ptx_version;
  /// Whether it shows that CUDA 13 or a later one compiled it.
  bool is_from_cuda_13 = false;
};

/// The oldest CUDA whose driver compiles that version of PTX: "8.7" gives "12.8". Empty if any does.
std::string cuda_for_ptx(std::string_view version);

bool is_fatbin(std::string_view first_bytes);
bool is_cubin(std::string_view first_bytes);

// Damage is an Error.

/// Reads a run of fatbin containers: a library's .nv_fatbin section, or a loose file.
GpuContents read_fatbins(std::string_view bytes);
GpuContents read_cubin(std::string_view bytes);

}  // namespace wheelhouse
