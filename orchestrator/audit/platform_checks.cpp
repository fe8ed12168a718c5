#include "audit/checks.hpp"

#include <algorithm>
#include <array>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::array<SystemLibraries, 7> kSystemLibraries{{
    {"2.17", "3.4.19", "1.3.7", "4.8.0", "1.2.5.2"},
    {"2.26", "3.4.22", "1.3.10", "4.8.0", "1.2.5.2"},
    {"2.28", "3.4.24", "1.3.11", "7.0.0", "1.2.9"},
    {"2.31", "3.4.28", "1.3.12", "7.0.0", "1.2.9"},
    {"2.34", "3.4.29", "1.3.13", "7.0.0", "1.2.9"},
    {"2.36", "3.4.30", "1.3.13", "12.0.0", "1.2.9"},
    {"2.39", "3.4.33", "1.3.15", "14.0.0", "1.2.12"},
}};

void check_other_libraries(const Binary& binary, const SystemLibraries& ceiling, const std::string& source,
                           Severity severity, Findings& findings) {
  // libgcc for aarch64 has a version between those of x86_64.
  const bool has_gcc_11 = binary.report.machine == "aarch64" && std::string_view(ceiling.glibc) == "2.34";
  for (const auto& [family, newest] :
       {std::pair("GCC", has_gcc_11 ? "11.0" : ceiling.gcc), {"ZLIB", ceiling.zlib}}) {
    if (const std::string needed = newest_need(binary, family); is_older(newest, needed)) {
      findings.add(
          severity, "library-too-new",
          fmt::format("{0} needs {1}_{2}, but {3} allows systems that have only {1}_{4}; build it on "
                      "an older system, or link that library statically",
                      binary.report.path, family, needed, source, newest));
    }
  }
}

void check_limit(const Binary& binary, const GlibcLimit& limit, Severity severity, Findings& findings) {
  const auto& [glibc, source] = limit;
  if (glibc.empty()) {
    return;
  }
  const LibraryReport& library = binary.report;
  // CentOS 7 for aarch64 has symbols of 2.18 in its 2.17.
  const std::string allowed = glibc == "2.17" && library.machine == "aarch64" ? "2.18" : glibc;
  if (is_older(allowed, library.glibc)) {
    findings.add(severity, "glibc-too-new",
                 fmt::format("{} needs glibc {}, but {} allows {}; build it on an older system", library.path,
                             library.glibc, source, glibc));
  }
  const SystemLibraries* ceiling = system_libraries_with(glibc);
  if (ceiling == nullptr) {
    return;
  }
  check_other_libraries(binary, *ceiling, source, binary.is_always_loaded ? severity : Severity::warning,
                        findings);
  for (const auto& [family, newest] : {std::pair("GLIBCXX", ceiling->glibcxx), {"CXXABI", ceiling->cxxabi}}) {
    if (const std::string needed = newest_need(binary, family); is_older(newest, needed)) {
      findings.add(
          severity, "libstdc++-too-new",
          fmt::format("{0} needs {1}_{2}, but {3} allows systems whose libstdc++ has only {1}_{4}; build "
                      "it with an older compiler, or with -static-libstdc++",
                      library.path, family, needed, source, newest));
      return;
    }
  }
}

bool keeps_to(const Binary& binary, const GlibcLimit& limit) {
  Findings findings;
  check_limit(binary, limit, Severity::error, findings);
  return findings.problems().empty();
}

void check_machine(const LibraryReport& library, const WheelName& name, Findings& findings) {
  for (const std::string& tag : split(to_lower(name.platform), '.')) {
    if (!contains(tag, "linux") || !tag.ends_with("_" + library.machine)) {
      findings.error("wrong-machine",
                     "{} is for Linux on {}, but the platform tag is {}; correct the tag, or leave "
                     "the file out",
                     library.path, library.machine, tag);
      return;
    }
  }
}

bool is_driver_copy(const Binary& binary) {
  // auditwheel renames what it bundles: libcuda-1a2b3c4d.so.1.
  const auto is_libcuda = [](std::string_view name) {
    const std::string_view stem = split_once(name, ".so").first;
    return stem == "libcuda" || (stem.starts_with("libcuda-") && stem.size() == 16 &&
                                 stem.find_first_not_of("0123456789abcdef", 8) == std::string_view::npos);
  };
  return is_libcuda(binary.file_name()) || is_libcuda(binary.elf->soname());
}

}  // namespace

const SystemLibraries* system_libraries_with(const std::string& glibc) {
  const auto* found =
      std::ranges::find_if(kSystemLibraries, [&](const auto& row) { return !is_older(row.glibc, glibc); });
  return found == kSystemLibraries.end() ? nullptr : found;
}

std::string promised_glibc(const std::string& tag) {
  const std::vector<std::string> parts = split(tag, '_');
  if (parts[0] == "manylinux" && parts.size() > 3) {
    return parts[1] + "." + parts[2];
  }
  const std::map<std::string, std::string> aliases = {
      {"manylinux1", "2.5"}, {"manylinux2010", "2.12"}, {"manylinux2014", "2.17"}};
  return aliases.contains(parts[0]) ? aliases.at(parts[0]) : "";
}

bool is_older(const std::string& left, const std::string& right) {
  return Version::parse(left) < Version::parse(right);
}

std::string newest_need(const Binary& binary, std::string_view family) {
  std::string newest;
  for (const ElfVersion& need : binary.elf ? binary.elf->needed_versions() : std::vector<ElfVersion>()) {
    const auto [prefix, rest] = split_once(need.name, "_");
    const std::string version = rest == "ABI_DT_RELR" ? "2.36" : std::string(rest);
    // A copy that the wheel brings along has a hash in its name.
    const bool is_from_system =
        family == "GLIBC" || is_one_of(need.library, {"libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"});
    if (prefix == family && is_from_system && is_older(newest, version)) {
      newest = version;
    }
  }
  return newest;
}

GlibcLimit strictest_glibc(const WheelName& name, const AuditOptions& options) {
  GlibcLimit strictest{options.max_glibc, "max_glibc"};
  const auto consider = [&](const std::string& glibc, const std::string& source) {
    if (Version::parse(glibc) && (strictest.version.empty() || is_older(glibc, strictest.version))) {
      strictest = {glibc, source};
    }
  };
  consider(options.manylinux, "manylinux");
  for (const std::string& tag : split(to_lower(name.platform), '.')) {
    consider(promised_glibc(tag), "the tag " + tag);
  }
  return strictest;
}

void check_platform(const std::vector<Binary>& binaries, const WheelName& name, const AuditOptions& options,
                    Findings& findings) {
  const GlibcLimit limit = strictest_glibc(name, options);
  const GlibcLimit asked = strictest_glibc({}, options);
  const bool has_cuda_13 =
      std::ranges::any_of(binaries, [](const Binary& binary) { return binary.report.is_from_cuda_13; });
  for (const Binary& binary : binaries) {
    if (binary.is_loose_gpu_code()) {
      continue;
    }
    check_machine(binary.report, name, findings);
    if (!binary.elf) {
      findings.warning(kNotExamined,
                       "{} is not 64-bit little-endian, or has no table of sections, so only its "
                       "CPU was checked",
                       binary.report.path);
      continue;
    }
    // CUDA 13 supports no system older than that, so nobody meets what the tag promises below it.
    const bool misses_nobody = binary.is_plug_in || (has_cuda_13 && keeps_to(binary, {"2.28"}));
    check_limit(binary, limit, misses_nobody && keeps_to(binary, asked) ? Severity::warning : Severity::error,
                findings);
    if (is_driver_copy(binary)) {
      findings.error("bundled-driver",
                     "{} is a copy of the driver's library, which must be the machine's own; leave "
                     "it out (`auditwheel repair --exclude libcuda.so.1`)",
                     binary.report.path);
    }
  }
}

}  // namespace wheelhouse
