#include "audit/audit.hpp"

#include <algorithm>

#include "audit/checks.hpp"

namespace wheelhouse {
namespace {

bool check_interpreter(const WheelName& name, const LibraryEnvironment& around, Findings& findings) {
  if (around.python_version.empty() ||
      (name.fits_python(around.python_version) && name.fits_arch(around.python_machine))) {
    return true;
  }
  findings.error("wrong-interpreter", "Python {} on {} would not install it; check it against one that would",
                 around.python_version, around.python_machine);
  return false;
}

void run_checks(const AuditOptions& options, const std::optional<LibraryEnvironment>& environment,
                WheelReport& report, Findings& findings) {
  const ZipReader wheel(report.file);
  const WheelName name = WheelName::parse(report.file.filename().string());
  check_member_paths(wheel, findings);
  check_identity(wheel, name, findings);
  report.requirements = check_metadata(wheel, name, findings);
  check_extension_suffixes(wheel, name, findings);

  std::vector<Binary> binaries = read_contents(wheel, findings);
  describe_binaries(binaries, report);
  std::vector<std::string> requirements = report.requirements;
  std::ranges::copy(options.companion_requirements, std::back_inserter(requirements));
  report.summary.host = host_needs_of(binaries, requirements, environment ? &*environment : nullptr);
  for (Binary& binary : binaries) {
    binary.is_plug_in &= options.excuses_plug_ins;
  }

  check_files(wheel, name, binaries, !report.requirements.empty(), findings);
  check_gpu_coverage(report.libraries, options, findings);
  check_platform(binaries, name, options, findings);
  for (const Binary& binary : binaries) {
    check_loading(binary, name, options, findings);
  }
  check_run_paths(wheel, binaries, findings);
  check_stable_abi(binaries, name, findings);
  if (environment && (binaries.empty() || check_interpreter(name, *environment, findings))) {
    check_symbols(binaries, requirements, *environment, findings);
    report.symbols_checked = true;
  }
  if (report.symbols_checked && !options.manylinux.empty()) {
    check_manylinux_libraries(binaries, *environment, findings);
  } else {
    check_tag_against_host_libraries(name, report.summary.host, findings);
  }
}

}  // namespace

void describe_binaries(std::vector<Binary>& binaries, WheelReport& report) {
  std::map<GpuCode, size_t> all_code;
  for (Binary& binary : binaries) {
    LibraryReport& library = binary.report;
    library.glibc = newest_need(binary, "GLIBC");
    library.glibcxx = newest_need(binary, "GLIBCXX");
    all_code.insert(library.gpu_code.begin(), library.gpu_code.end());
    report.summary.glibc = std::max(report.summary.glibc, library.glibc, is_older);
    report.libraries.push_back(library);
  }
  report.summary.gpu_archs = archs_of(all_code, GpuCodeKind::cubin);
  report.summary.ptx_archs = archs_of(all_code, GpuCodeKind::ptx);
  mark_always_loaded(binaries);
  mark_plug_ins(binaries);
}

WheelReport audit_wheel(const fs::path& wheel, const AuditOptions& options) {
  std::optional<LibraryEnvironment> environment;
  if (!options.against.empty() || !options.library_folders.empty()) {
    environment.emplace(options);
  }
  WheelReport report{.file = wheel};
  Findings findings;
  try {
    run_checks(options, environment, report, findings);
  } catch (const Error& error) {
    findings.error("unreadable", "{}", error.what());
  }
  report.summary.problems = findings.problems();
  return report;
}

}  // namespace wheelhouse
