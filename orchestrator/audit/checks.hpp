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

/// With its GPU code counted. Damage is an Error.
Binary read_binary(const std::string& path, const MappedFile& content);

/// Fills in what the report says of them, and marks those that are always loaded and the plug-ins.
void describe_binaries(std::vector<Binary>& binaries, WheelReport& report);

/// The file name against METADATA, WHEEL and the .dist-info folder's name.
void check_identity(const ZipReader& wheel, const WheelName& name, Findings& findings);

/// The fields and entry points that installers read. Returns the Requires-Dist lines.
std::vector<std::string> check_metadata(const ZipReader& wheel, const WheelName& name, Findings& findings);

bool is_for_an_extra(std::string_view requirement);

/// Members that stand in for their content, that point at the build machine, or that nobody meant to ship.
void check_files(const ZipReader& wheel, const WheelName& name, const std::vector<Binary>& binaries,
                 bool has_requirements, Findings& findings);

/// Empty for a member that is huge, or damaged, which `read_contents` reports.
std::string text_if_readable(const ZipReader& wheel, const ZipMember& member);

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

/// The newest version of "GLIBC", "GLIBCXX", "CXXABI", "GCC" or "ZLIB" that it needs from the system, or
/// empty.
std::string newest_need(const Binary& binary, std::string_view family);

/// Compares dotted numbers; empty text is the oldest.
bool is_older(const std::string& left, const std::string& right);

/// Each one's CPU and system libraries against the wheel's platform tags and the limits of `options`, and
/// whether it is a copy of the driver's library.
void check_platform(const std::vector<Binary>& binaries, const WheelName& name, const AuditOptions& options,
                    Findings& findings);

struct GlibcLimit {
  /// Empty if there is no limit.
  std::string version;
  /// For messages: "max_glibc", "manylinux" or the tag.
  std::string source;
};

GlibcLimit strictest_glibc(const WheelName& name, const AuditOptions& options);

/// Sets `is_always_loaded`.
void mark_always_loaded(std::vector<Binary>& binaries);

/// Sets `is_plug_in`, once that is done.
void mark_plug_ins(std::vector<Binary>& binaries);

/// What some machines' loaders, kernels, CPUs or Pythons refuse.
void check_loading(const Binary& binary, const WheelName& name, const AuditOptions& options,
                   Findings& findings);

/// Run paths into the build machine, and the wheel's own libraries that none leads to.
void check_run_paths(const ZipReader& wheel, const std::vector<Binary>& binaries, Findings& findings);

/// An abi3 wheel's calls into Python against the stable ABI of the oldest Python that its tag names.
void check_stable_abi(const std::vector<Binary>& binaries, const WheelName& name, Findings& findings);

/// Without an environment, a library's name has to say whether one of the `requirements` brings it.
HostNeeds host_needs_of(const std::vector<Binary>& binaries, const std::vector<std::string>& requirements,
                        const LibraryEnvironment* environment);

void check_tag_against_host_libraries(const WheelName& name, const HostNeeds& needs, Findings& findings);

constexpr const char* kBuildPath = "build-path";
// Codes of warnings that a build acts on.
constexpr const char* kNotExamined = "not-examined";
constexpr const char* kNotManylinux = "not-manylinux";

/// What every mainstream distribution with this glibc has, by the manylinux policies.
struct SystemLibraries {
  const char* glibc;
  const char* glibcxx;
  const char* cxxabi;
  const char* gcc;
  const char* zlib;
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
