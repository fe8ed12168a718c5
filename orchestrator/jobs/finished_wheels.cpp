#include "jobs/finished_wheels.hpp"

#include "audit/checks.hpp"
#include "audit/row_wheels.hpp"
#include "launcher/compile_report.hpp"
#include "launcher/launch_settings.hpp"
#include "launcher/stable_paths.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "toolchain/conda_tools.hpp"
#include "wheel/retag.hpp"

namespace wheelhouse {
namespace {

bool has_problem(const AuditSummary& audit, std::string_view code) {
  return std::ranges::count(audit.problems, code, &Problem::code) > 0;
}

std::vector<WheelReport> audit_in_toolchain(const Config& config, const Row& row,
                                            const std::vector<fs::path>& wheels, const Toolchain& toolchain) {
  AuditOptions environment{.against = toolchain.python};
  for (const char* folder : {"lib64", "extras/CUPTI/lib64"}) {
    if (!toolchain.cuda_home.empty() && fs::is_directory(toolchain.cuda_home / folder)) {
      environment.library_folders.push_back(toolchain.cuda_home / folder);
    }
  }
  return audit_row_wheels(config, row, wheels, environment);
}

/// They would work here, and hide what fails on every other machine. Returns whether there was any.
bool remove_run_paths_into_cache(const WheelReport& report, const Toolchain& toolchain, Progress& progress) {
  const fs::path& wheel = report.file;
  std::map<std::string, std::vector<std::string>> kept;
  for (LibraryReport library : report.libraries) {
    if (std::erase_if(library.run_paths, [](const auto& path) {
          return path_inside(path, user_cache_folder()).has_value();
        }) > 0) {
      kept[library.path] = library.run_paths;
    }
  }
  if (kept.empty()) {
    return false;
  }
  const fs::path patchelf = fetched_patchelf(progress);
  const TemporaryFolder scratch(toolchain.work_folder);
  const auto run = [&](std::vector<std::string> arguments) {
    output_of({.arguments = std::move(arguments), .environment = toolchain.environment});
  };
  run({toolchain.python, "-m", "wheel", "unpack", "--dest", scratch / "files", wheel});
  const fs::path files = list_folder(scratch / "files").front();
  for (const auto& [library, paths] : kept) {
    // The older kind of entry also holds for what the library's own needs need.
    run(paths.empty() ? std::vector<std::string>{patchelf, "--remove-rpath", files / library}
                      : std::vector<std::string>{patchelf, "--force-rpath", "--set-rpath", join(paths, ":"),
                                                 files / library});
  }
  make_folders(scratch / "packed");
  run({toolchain.python, "-m", "wheel", "pack", "--dest-dir", scratch / "packed", files});
  move_file(list_folder(scratch / "packed").front(), wheel);
  return true;
}

fs::path with_manylinux_tag(const Row& row, const fs::path& wheel, const AuditSummary& audit) {
  WheelName name = WheelName::parse(wheel.filename().native());
  if (row.settings.manylinux.empty() || !name.platform.starts_with("linux_") ||
      has_problem(audit, kNotManylinux) || has_problem(audit, kNotExamined)) {
    return wheel;
  }
  name.platform =
      fmt::format("manylinux_{}_{}", replace_all(row.settings.manylinux, ".", "_"), row.target.arch);
  return retag_wheel(wheel, name, wheel.parent_path());
}

}  // namespace

std::vector<RecordedWheel> finish_wheels(const Config& config, const Row& row,
                                         const std::vector<fs::path>& wheels, const Toolchain& toolchain,
                                         Progress& progress) {
  std::vector<WheelReport> reports = audit_in_toolchain(config, row, wheels, toolchain);
  bool has_changed = false;
  for (const WheelReport& report : reports) {
    has_changed |= remove_run_paths_into_cache(report, toolchain, progress);
  }
  if (has_changed) {
    reports = audit_in_toolchain(config, row, wheels, toolchain);
  }
  const std::string native_flag =
      CompileReport::read(Journal(LaunchSettings{.work = toolchain.work_folder}.folder())).native_cpu_flag;
  std::vector<RecordedWheel> finished;
  for (WheelReport& report : reports) {
    AuditSummary& audit = report.summary;
    if (!native_flag.empty() && (!report.libraries.empty() || reports.size() == 1)) {
      audit.problems.push_back(
          {"native-cpu", Severity::warning,
           fmt::format(
               "its build passed {} to the compiler, so it may stop with an illegal instruction on any "
               "other CPU; have the builder leave that flag out",
               printable(native_flag))});
    }
    for (const Problem& problem : audit.problems) {
      warn("{}: {}", report.file.filename().string(), message_with_page(problem));
    }
    finished.push_back(describe_wheel(with_manylinux_tag(row, report.file, audit), audit));
  }
  return finished;
}

}  // namespace wheelhouse
