#include "audit/checks.hpp"

#include <algorithm>
#include <array>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::array<SystemLibraries, 7> kSystemLibraries{{
    {"2.17", "3.4.19", "1.3.7", "4.8.0"},
    {"2.26", "3.4.22", "1.3.10", "4.8.0"},
    {"2.28", "3.4.24", "1.3.11", "7.0.0"},
    {"2.31", "3.4.28", "1.3.12", "7.0.0"},
    {"2.34", "3.4.29", "1.3.13", "7.0.0"},
    {"2.36", "3.4.30", "1.3.13", "12.0.0"},
    {"2.39", "3.4.33", "1.3.15", "14.0.0"},
}};

void check_limit(const Binary& binary, const std::string& glibc, const std::string& source,
                 Findings& findings) {
  const LibraryReport& library = binary.report;
  // CentOS 7 for aarch64 has symbols of 2.18 in its 2.17.
  const std::string allowed = glibc == "2.17" && library.machine == "aarch64" ? "2.18" : glibc;
  if (is_older(allowed, library.glibc)) {
    findings.error("glibc-too-new", "{} needs glibc {}, but {} allows {}; build it on an older system",
                   library.path, library.glibc, source, glibc);
  }
  const SystemLibraries* ceiling = system_libraries_with(glibc);
  if (ceiling == nullptr) {
    return;
  }
  for (const auto& [family, newest] : {std::pair("GLIBCXX", ceiling->glibcxx), {"CXXABI", ceiling->cxxabi}}) {
    if (const std::string needed = newest_need(binary, family); is_older(newest, needed)) {
      findings.error(
          "libstdc++-too-new",
          "{0} needs {1}_{2}, but {3} allows systems whose libstdc++ has only {1}_{4}; build it with "
          "an older compiler, or with -static-libstdc++",
          library.path, family, needed, source, newest);
      return;
    }
  }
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

bool is_portable_folder(std::string_view folder) {
  constexpr std::array<std::string_view, 4> starts = {"$ORIGIN", "${ORIGIN}", "/lib", "/usr/lib"};
  return std::ranges::any_of(starts, [&](std::string_view start) { return folder.starts_with(start); });
}

void check_run_paths(const Binary& binary, Findings& findings) {
  std::vector<std::string> places;
  std::ranges::remove_copy_if(binary.report.run_paths, std::back_inserter(places), is_portable_folder);
  std::ranges::copy_if(binary.report.needed, std::back_inserter(places), [](const std::string& needed) {
    return contains(needed, "/") && !is_portable_folder(needed);
  });
  if (!places.empty()) {
    findings.warning(kBuildPath,
                     "{} looks for libraries in {}, on the build machine; make its run path "
                     "relative to $ORIGIN",
                     binary.report.path, join(places, ", "));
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
    const bool is_from_system = family == "GLIBC" || need.library == "libstdc++.so.6";
    if (prefix == family && is_from_system && is_older(newest, version)) {
      newest = version;
    }
  }
  return newest;
}

void check_platform(const Binary& binary, const WheelName& name, const AuditOptions& options,
                    Findings& findings) {
  if (binary.is_loose_gpu_code()) {
    return;
  }
  check_machine(binary.report, name, findings);
  if (!binary.elf) {
    findings.warning(kNotExamined,
                     "{} is not 64-bit little-endian, or has no table of sections, so only its "
                     "CPU was checked",
                     binary.report.path);
    return;
  }
  std::string strictest = options.max_glibc;
  std::string source = "max_glibc";
  if (!options.manylinux.empty() && (strictest.empty() || is_older(options.manylinux, strictest))) {
    strictest = options.manylinux;
    source = "manylinux";
  }
  for (const std::string& tag : split(to_lower(name.platform), '.')) {
    const std::string promised = promised_glibc(tag);
    if (Version::parse(promised) && (strictest.empty() || is_older(promised, strictest))) {
      strictest = promised;
      source = "the tag " + tag;
    }
  }
  if (!strictest.empty()) {
    check_limit(binary, strictest, source, findings);
  }
  check_run_paths(binary, findings);
  if (is_driver_copy(binary)) {
    findings.error("bundled-driver",
                   "{} is a copy of the driver's library, which must be the machine's own; leave "
                   "it out (`auditwheel repair --exclude libcuda.so.1`)",
                   binary.report.path);
  }
}

}  // namespace wheelhouse
