#include "audit/checks.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

bool is_exempt(const LibraryReport& library, const AuditOptions& options) {
  return std::ranges::any_of(options.exempt_libraries, [&](const std::string& glob) {
    return fnmatch(glob.c_str(), library.path.c_str(), 0) == 0 ||
           fnmatch(glob.c_str(), fs::path(library.path).filename().c_str(), 0) == 0;
  });
}

bool has_code_for(const LibraryReport& library, GpuCodeKind kind, const GpuArch& wanted) {
  return std::ranges::any_of(library.gpu_code,
                             [&](const auto& counted) { return counted.first.meets(kind, wanted); });
}

std::string describe_code(const LibraryReport& library) {
  const auto listed = [&](GpuCodeKind kind, const char* name) {
    const std::vector<std::string> archs = archs_of(library.gpu_code, kind);
    return archs.empty() ? fmt::format("no {}", name) : fmt::format("{} for {}", name, join(archs, ", "));
  };
  return listed(GpuCodeKind::cubin, "machine code") + " and " + listed(GpuCodeKind::ptx, "PTX");
}

void check_library(const LibraryReport& library, const GpuList& requests, Findings& findings) {
  std::vector<std::string> lacks_cubin;
  std::vector<std::string> lacks_ptx;
  for (const GpuRequest& request : requests) {
    if (!has_code_for(library, GpuCodeKind::cubin, request.arch)) {
      lacks_cubin.push_back(request.arch.text());
    }
    if (request.with_ptx && !has_code_for(library, GpuCodeKind::ptx, request.arch)) {
      lacks_ptx.push_back(request.arch.text());
    }
  }
  const auto report = [&](const char* code, const char* what, const std::vector<std::string>& archs) {
    if (!archs.empty()) {
      findings.error(code, "{} lacks {} for {}: it has {}. Make its build follow the GPU list, or exempt it",
                     library.path, what, join(archs, ", "), describe_code(library));
    }
  };
  report("missing-gpu-arch", "machine code", lacks_cubin);
  report("missing-ptx", "PTX", lacks_ptx);
}

}  // namespace

std::vector<std::string> archs_of(const std::map<GpuCode, size_t>& code, GpuCodeKind kind) {
  std::vector<std::string> archs;
  for (const auto& [target, count] : code) {
    if (target.kind == kind) {
      archs.push_back(target.arch.text());
    }
  }
  return archs;
}

std::vector<LibraryReport> with_loose_code_merged(const std::vector<LibraryReport>& libraries) {
  std::vector<LibraryReport> merged;
  LibraryReport loose;
  size_t loose_files = 0;
  for (const LibraryReport& library : libraries) {
    if (!library.machine.empty()) {
      merged.push_back(library);
      continue;
    }
    loose.path =
        ++loose_files == 1 ? library.path : fmt::format("the GPU code in {} loose files", loose_files);
    for (const auto& [code, count] : library.gpu_code) {
      loose.gpu_code[code] += count;
    }
  }
  if (loose_files != 0) {
    merged.push_back(std::move(loose));
  }
  return merged;
}

void check_gpu_coverage(const std::vector<LibraryReport>& libraries, const AuditOptions& options,
                        Findings& findings) {
  if (options.gpu_archs.empty()) {
    return;
  }
  std::vector<LibraryReport> with_kernels = libraries;
  std::erase_if(with_kernels, [](const LibraryReport& library) { return library.gpu_code.empty(); });
  if (with_kernels.empty()) {
    findings.error(
        kNoGpuCode,
        "it has no GPU kernels at all, though {} was asked for; its build may have left CUDA out. If "
        "it compiles at run time, set verify_wheel_archs: false",
        format_gpu_list(options.gpu_archs));
  }
  std::erase_if(with_kernels, [&](const LibraryReport& library) { return is_exempt(library, options); });
  for (const LibraryReport& library : with_loose_code_merged(with_kernels)) {
    check_library(library, options.gpu_archs, findings);
  }
}

}  // namespace wheelhouse
