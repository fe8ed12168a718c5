#pragma once

#include <compare>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wheelhouse {

/// A CUDA target such as 8.0, 9.0a or 12.0f.
struct GpuArch {
  int major = 0;
  int minor = 0;
  /// 'a' (this very GPU), 'f' (its family), or 0.
  char suffix = 0;

  /// Dotted: "9.0a".
  std::string text() const;
  auto operator<=>(const GpuArch&) const = default;
};

/// One item of an architecture list.
struct GpuRequest {
  GpuArch arch;
  /// It ended in "+PTX".
  bool with_ptx = false;

  auto operator<=>(const GpuRequest&) const = default;
};

/// Sorted, with each architecture once.
using GpuList = std::vector<GpuRequest>;

/// For each GPU, the older one from whose PTX its machine code is made.
using PtxSources = std::map<GpuArch, GpuArch>;

/// Reads one architecture: "9.0a" or "90a". Anything else is an Error.
GpuArch parse_gpu_arch(const std::string& text);

/// Reads a list such as "8.0;9.0a 120+PTX", separated by semicolons, commas or blanks.
/// An item that cannot be read is an Error, never dropped.
GpuList parse_gpu_list(std::string_view text);

/// The one spelling of a parsed list: "8.0;9.0a;12.0+PTX".
std::string format_gpu_list(const GpuList& requests);

/// "9.0 from 8.0, 12.0 from 10.0".
std::string format_ptx_sources(const PtxSources& sources);

}  // namespace wheelhouse
