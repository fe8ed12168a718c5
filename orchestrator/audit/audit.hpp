#pragma once

#include <map>
#include <string>
#include <vector>

#include "audit/report.hpp"
#include "os/error.hpp"
#include "wheel/gpu_code.hpp"

namespace wheelhouse {

struct AuditOptions {
  /// What every library that has kernels must cover. Empty: its GPU code is only listed.
  GpuList gpu_archs;
  /// Globs, for a library's file name or its path in the wheel, that `gpu_archs` does not apply to.
  std::vector<std::string> exempt_libraries;
  /// "2.28", or empty for no limit beyond the wheel's own tag.
  std::string max_glibc;
  /// The same for a wheel that is to get that manylinux tag.
  std::string manylinux;
  /// An interpreter whose own symbols, torch and CUDA libraries the wheel must load with. With neither this
  /// nor `library_folders`, symbols are not checked.
  fs::path against;
  /// Further places to find needed libraries in, subfolders included.
  std::vector<fs::path> library_folders;
  /// Requirements that come with the wheel although it does not declare them.
  std::vector<std::string> companion_requirements;
  /// Whether a plug-in that would not load is only a warning. One that a row has just built must load.
  bool excuses_plug_ins = true;
};

/// A shared library, program or loose piece of GPU code in a wheel.
struct LibraryReport {
  /// Its name in the wheel.
  std::string path;
  /// As `uname -m` spells it. Empty for loose GPU code.
  std::string machine;
  std::vector<std::string> needed;
  std::vector<std::string> run_paths;
  /// The newest versions that it needs, as "2.27" and "3.4.30". Empty if it needs none.
  std::string glibc;
  std::string glibcxx;
  /// How many cubins or PTX files it has for each target, without the empty stubs.
  std::map<GpuCode, size_t> gpu_code;
  /// The newest version of the PTX language in it, as "8.7". Empty without PTX.
  std::string ptx_version;
  bool is_from_cuda_13 = false;
};

struct WheelReport {
  fs::path file;
  AuditSummary summary;
  std::vector<LibraryReport> libraries;
  bool symbols_checked = false;
  /// Its Requires-Dist lines.
  std::vector<std::string> requirements;
};

/// Runs no code from the wheel. Whatever is wrong with the wheel, even that it cannot be read, is a Problem
/// in the report; an Error means that the options cannot be used.
WheelReport audit_wheel(const fs::path& wheel, const AuditOptions& options);

}  // namespace wheelhouse
