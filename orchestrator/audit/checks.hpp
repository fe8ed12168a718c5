#pragma once

#include <string>
#include "audit/audit.hpp"
#include "audit/binary.hpp"
#include "audit/findings.hpp"
#include "audit/library_environment.hpp"
#include "wheel/name.hpp"
#include "wheel/zip_reader.hpp"

namespace wheelhouse {

/// Expands every member once, checks it against RECORD, and returns those that are binaries, by path, with
/// their GPU code counted.
std::vector<Binary> read_contents(const ZipReader& wheel, Findings& findings);

/// The file name against METADATA, WHEEL and the .dist-info folder's name.
void check_identity(const ZipReader& wheel, const WheelName& name, Findings& findings);

/// Members that would be installed outside the install folder, or over each other.
void check_member_paths(const ZipReader& wheel, Findings& findings);

/// Extension modules that the Python of the wheel's tags would not import.
void check_extension_suffixes(const ZipReader& wheel, const WheelName& name, Findings& findings);

/// The code of the problem that a wheel has no kernels at all, which other wheels of its row may make up for.
constexpr const char* kNoGpuCode = "no-gpu-code";

/// Dotted, in order.
std::vector<std::string> archs_of(const std::map<GpuCode, size_t>& code, GpuCodeKind kind);

/// The libraries, with all loose GPU code added up under one name: each such file is for one target only.
std::vector<LibraryReport> with_loose_code_merged(const std::vector<LibraryReport>& libraries);

/// Every library that has kernels must cover every architecture of `options.gpu_archs`.
void check_gpu_coverage(const std::vector<LibraryReport>& libraries, const AuditOptions& options,
                        Findings& findings);

/// The newest version of "GLIBC", "GLIBCXX" or "CXXABI" that it needs from the system, or empty.
std::string newest_need(const Binary& binary, std::string_view family);

/// Compares dotted numbers; empty text is the oldest.
bool is_older(const std::string& left, const std::string& right);

/// Its CPU and system libraries against the wheel's platform tags and the limits of `options`, its run paths,
/// and whether it is a copy of the driver's library.
void check_platform(const Binary& binary, const WheelName& name, const AuditOptions& options,
                    Findings& findings);

// Codes of warnings that a build acts on.
constexpr const char* kBuildPath = "build-path";
constexpr const char* kNotExamined = "not-examined";
constexpr const char* kNotManylinux = "not-manylinux";

/// What every mainstream distribution with this glibc has, by the manylinux policies.
struct SystemLibraries {
  const char* glibc;
  const char* glibcxx;
  const char* cxxabi;
  const char* gcc;
};

/// Null for a glibc that is newer than any of them.
const SystemLibraries* system_libraries_with(const std::string& glibc);

/// Each needed library must be the wheel's own, a package's, NVIDIA's, or one that every such system has.
void check_manylinux_libraries(const std::vector<Binary>& binaries, const LibraryEnvironment& environment,
                               Findings& findings);

/// The glibc that a platform tag promises to run on; empty if it promises nothing.
std::string promised_glibc(const std::string& tag);

/// Every needed library and every strong undefined symbol must be found. `requirements` are METADATA's
/// Requires-Dist lines: what a dependency that is not installed might supply is only a warning.
void check_symbols(const std::vector<Binary>& binaries, const std::vector<std::string>& requirements,
                   const LibraryEnvironment& environment, Findings& findings);

}  // namespace wheelhouse
