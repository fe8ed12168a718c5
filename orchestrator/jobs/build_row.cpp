#include "jobs/build_row.hpp"

#include "audit/row_wheels.hpp"
#include "jobs/builder.hpp"
#include "jobs/import_check.hpp"
#include "jobs/resolve.hpp"
#include "os/clock.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "plan/fingerprint.hpp"

namespace wheelhouse {
namespace {

fs::path work_folder(const Config& config, const Row& row) {
  return config.state_folder() / "work" / row.id();
}

fs::path log_file(const Config& config, const Row& row) {
  return config.state_folder() / "logs" / (row.id() + ".log");
}

std::optional<Built> finished_build(const Config& config, const ResolvedRow& resolved) {
  try {
    std::optional<Built> built = Built::find(default_built_folder(config), resolved.row);
    if (!built || built->record.fingerprint != resolved.fingerprint) {
      return std::nullopt;
    }
    built->require_unchanged();
    // What the audit asks for is not part of the fingerprint, and may have grown.
    audit_row_wheels(config, resolved.row, built->wheels());
    return built;
  } catch (const Error& error) {
    note(fmt::format("{}: not using the earlier build: {}", resolved.row.label(), error.what()));
    return std::nullopt;
  }
}

Record start_record(const ResolvedRow& resolved, const Toolchain& toolchain) {
  return {.slot = Slot::of(resolved.row),
          .fingerprint = resolved.fingerprint,
          .inputs = resolved.inputs,
          .ref = resolved.row.component.ref,
          .origin = resolved.source.origin,
          .commit = resolved.source.kind == SourceKind::git ? resolved.source.revision : "",
          .toolchain = toolchain.versions,
          .build_time = utc_now()};
}

// A wheel made by an edited script must not be recorded under the old one's fingerprint.
void require_inputs_unchanged(const Config& config, const ResolvedRow& resolved) {
  const auto changes =
      describe_changes(without_source(resolved.inputs), repository_inputs(config, resolved.row));
  if (!changes.empty()) {
    throw Error("{} while wheelhouse was running; run it again", join(changes, "; "));
  }
}

std::vector<AuditSummary> audit_in_toolchain(const Config& config, const Row& row,
                                             const std::vector<fs::path>& wheels,
                                             const Toolchain& toolchain) {
  AuditOptions environment{.against = toolchain.python};
  for (const char* folder : {"lib64", "extras/CUPTI/lib64"}) {
    if (!toolchain.cuda_home.empty() && fs::is_directory(toolchain.cuda_home / folder)) {
      environment.library_folders.push_back(toolchain.cuda_home / folder);
    }
  }
  std::vector<AuditSummary> audits = audit_row_wheels(config, row, wheels, environment);
  for (size_t index = 0; index < wheels.size(); ++index) {
    for (const Problem& problem : audits[index].problems) {
      warn(fmt::format("{}: {}", wheels[index].filename().string(), problem.message));
    }
  }
  return audits;
}

// The wheels are saved before this, so that a mistyped module or a cut connection costs no second build.
Built with_import_check(const Config& config, const Row& row, Built built, const Toolchain& toolchain,
                        const fs::path& work, Progress& progress) {
  built.record.import_check = check_imports(config, row, built, toolchain, work / "imports", progress);
  return Built::save(default_built_folder(config), row, built.record, built.folder);
}

void only_compile(const Config& config, const ResolvedRow& resolved, Sources& sources,
                  const CompileOptions& options) {
  const Row& row = resolved.row;
  const fs::path work = work_folder(config, row);
  const Shard& shard = options.shard;
  Progress progress(
      row.label() + (shard.is_partial() ? fmt::format(", shard {}/{}", shard.number, shard.count) : ""),
      log_file(config, row));
  progress.start_phase("source");
  const Checkout checkout = sources.check_out(row, resolved.source, work / "source");
  run_builder(config, row, checkout, prepare_toolchain(config, row, work, progress), progress, options);
}

}  // namespace

bool can_build_here(const Row& row) {
  const std::optional<std::string> obstacle = why_not_buildable(row);
  if (obstacle) {
    note(fmt::format("{}: not built here: {}", row.label(), *obstacle));
  }
  return !obstacle;
}

void compile_shard(const Config& config, const ResolvedRow& resolved, Sources& sources,
                   const CompileOptions& options) {
  const FileLock lock(work_folder(config, resolved.row) / "lock", resolved.row.label());
  only_compile(config, resolved, sources, options);
}

std::vector<PtxComparison> compare_ptx(const Config& config, const ResolvedRow& resolved, Sources& sources,
                                       Shard shard) {
  const LaunchSettings launcher{.work = work_folder(config, resolved.row)};
  const FileLock lock(launcher.work / "lock", resolved.row.label());
  only_compile(config, resolved, sources, {.shard = shard, .compares_ptx = true});
  return PtxComparison::read(Journal(launcher.folder()));
}

Built build_row(const Config& config, const ResolvedRow& resolved, Sources& sources,
                const BuildOptions& options) {
  const Row& row = resolved.row;
  const fs::path work = work_folder(config, row);
  const FileLock lock(work / "lock", row.label());

  if (std::optional<Built> built = options.force ? std::nullopt : finished_build(config, resolved)) {
    note(fmt::format("{}: already built, in {}", row.label(), display_path(built->folder)));
    // Another ref may name the same commit.
    built->record.ref = row.component.ref;
    if (!passed_import_check(row, built->record)) {
      Progress progress(row.label(), log_file(config, row).replace_extension(".imports.log"));
      return with_import_check(config, row, *built, prepare_toolchain(config, row, work, progress), work,
                               progress);
    }
    return Built::save(default_built_folder(config), row, built->record, built->folder);
  }

  Progress progress(row.label(), log_file(config, row));
  progress.start_phase("source");
  const Checkout checkout = sources.check_out(row, resolved.source, work / "source");
  const Toolchain toolchain = prepare_toolchain(config, row, work, progress);
  const std::vector<fs::path> wheels =
      run_builder(config, row, checkout, toolchain, progress, options.compile);
  require_inputs_unchanged(config, resolved);

  progress.start_phase("audit");
  std::vector<AuditSummary> audits = audit_in_toolchain(config, row, wheels, toolchain);
  Record record = start_record(resolved, toolchain);
  for (size_t index = 0; index < wheels.size(); ++index) {
    record.wheels.push_back(describe_wheel(wheels[index], std::move(audits[index])));
  }
  const Built built = Built::save(default_built_folder(config), row, record, wheels.front().parent_path());
  return with_import_check(config, row, built, toolchain, work, progress);
}

}  // namespace wheelhouse
