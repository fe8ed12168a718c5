#include "jobs/build_row.hpp"

#include "audit/row_wheels.hpp"
#include "jobs/builder.hpp"
#include "jobs/finished_wheels.hpp"
#include "jobs/import_check.hpp"
#include "os/clock.hpp"
#include "os/console.hpp"
#include "os/file_lock.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// Each shard has its own folder and log, so that several can run side by side.
std::string job_name(const Row& row, Shard shard) {
  return shard.is_partial() ? fmt::format("{}-shard{}", row.id(), shard.number) : row.id();
}

/// It stays with the repository wherever the work is done, as it guards the log and the build too.
fs::path lock_file(const Config& config, const Row& row, Shard shard = {}) {
  return config.state_folder() / "work" / job_name(row, shard) / "lock";
}

fs::path log_file(const Config& config, const std::string& name) {
  return config.state_folder() / "logs" / (name + ".log");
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
    note("{}: not using the earlier build: {}", resolved.row.label(), error.what());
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

void require_planned_fingerprint(const ResolvedRow& resolved, const Fingerprint& planned) {
  if (planned != Fingerprint() && resolved.fingerprint != planned) {
    throw Error(
        "its fingerprint is now {}, and the plan was for {}; check out the commit that was planned, or plan "
        "again",
        resolved.fingerprint, planned);
  }
}

// A wheel made by an edited script must not be recorded under the old one's fingerprint.
void require_files_unchanged(const Row& row, const Record& record, Resolver& resolver) {
  resolver.forget_files();
  if (const auto changes = resolver.changes_since(record, row); !changes.empty()) {
    throw Error(
        "{} while wheelhouse was running; run it again. If the builder writes that file, have git ignore it",
        join(changes, "; "));
  }
}

/// With the environment's own pip, which sees the row's torch. Naming that keeps any other out.
void install_required_wheels(const BuildOptions& options, const Toolchain& toolchain, Progress& progress) {
  progress.start_phase("build_requires");
  Process pip{.arguments = {toolchain.python, "-I", "-m", "pip", "install", "--quiet"},
              .environment = toolchain.environment};
  for (const std::vector<Built>* builds : {&options.required, &options.their_dependencies}) {
    for (const Built& built : *builds) {
      std::ranges::copy(built.wheels(), std::back_inserter(pip.arguments));
    }
  }
  if (toolchain.versions.contains("torch")) {
    pip.arguments.push_back("torch===" + toolchain.versions.at("torch"));
  }
  if (const CapturedOutput output = capture_output(pip); !output.exit.succeeded()) {
    throw Error("cannot install its build_requires:\n    {}", indented(output.err));
  }
}

/// The caller has locked the work folder.
std::pair<Toolchain, std::vector<fs::path>> prepare_and_run_builder(const Config& config,
                                                                    const ResolvedRow& resolved,
                                                                    Sources& sources,
                                                                    const BuildOptions& options,
                                                                    Progress& progress) {
  const Row& row = resolved.row;
  const fs::path work = work_folder(config, row, options.compile.shard);
  progress.start_phase("source");
  const History history = options.compile.shard.is_partial() ? History::none : History::whole;
  const Checkout checkout = sources.check_out(row, resolved.source, work / "source", history);
  const Toolchain toolchain = prepare_toolchain(config, row, work, progress);
  if (!options.required.empty()) {
    install_required_wheels(options, toolchain, progress);
  }
  return {toolchain, run_builder(config, row, checkout, toolchain, progress, options.compile)};
}

/// Moves the builder's folders aside while it lives. A wheel that counts on them would work only here.
class HiddenBuild {
 public:
  explicit HiddenBuild(fs::path work) : work_(std::move(work)) {
    // What a killed check left.
    remove_tree(work_ / "hidden");
    make_folders(work_ / "hidden");
    move_all(work_, work_ / "hidden");
  }
  HiddenBuild(const HiddenBuild&) = delete;
  HiddenBuild& operator=(const HiddenBuild&) = delete;
  ~HiddenBuild() { move_all(work_ / "hidden", work_); }

 private:
  static void move_all(const fs::path& from, const fs::path& to) {
    for (const char* name : {"source", "venv", "tmp"}) {
      std::error_code absent;
      fs::rename(from / name, to / name, absent);
    }
  }

  fs::path work_;
};

}  // namespace

fs::path work_folder(const Config& config, const Row& row, Shard shard) {
  const auto elsewhere = environment_variable("WHEELHOUSE_WORK_DIR");
  return elsewhere ? fs::weakly_canonical(fs::absolute(*elsewhere)) /
                         sha256_of(config.root.native()).substr(0, 12) / job_name(row, shard)
                   : lock_file(config, row, shard).parent_path();
}

bool reuse_finished_build(const Config& config, const ResolvedRow& resolved) {
  std::optional<Built> built = finished_build(config, resolved);
  if (!built) {
    return false;
  }
  const Row& row = resolved.row;
  note("{}: already built, in {}", row.label(), display_path(built->folder));
  // Another ref may name the same commit.
  if (std::exchange(built->record.ref, row.component.ref) != row.component.ref) {
    Built::save(default_built_folder(config), row, built->record, built->folder);
  }
  return true;
}

bool can_build_here(const Row& row) {
  const std::optional<std::string> obstacle = why_not_buildable(row);
  if (obstacle) {
    note("{}: not built here: {}", row.label(), *obstacle);
  }
  return !obstacle;
}

void compile_row(const Config& config, const ResolvedRow& resolved, Resolver& resolver,
                 const BuildOptions& options) {
  const Row& row = resolved.row;
  const Shard& shard = options.compile.shard;
  require_planned_fingerprint(resolved, options.fingerprint);
  const std::string label =
      row.label() + (shard.is_partial() ? fmt::format(", shard {}/{}", shard.number, shard.count) : "");
  const FileLock lock(lock_file(config, row, shard), label);
  Progress progress(label, log_file(config, job_name(row, shard)));
  prepare_and_run_builder(config, resolved, resolver.sources(), options, progress);
  if (shard.is_partial()) {
    remove_tree(work_folder(config, row, shard) / "source");
  }
}

std::vector<PtxComparison> ptx_comparisons(const Config& config, const Row& row, Shard shard) {
  return PtxComparison::read(Journal(LaunchSettings{.work = work_folder(config, row, shard)}.folder()));
}

void build_row(const Config& config, const ResolvedRow& resolved, Resolver& resolver,
               const BuildOptions& options) {
  const Row& row = resolved.row;
  require_planned_fingerprint(resolved, options.fingerprint);
  const FileLock lock(lock_file(config, row), row.label());

  if (!options.force && reuse_finished_build(config, resolved)) {
    return;
  }

  Progress progress(row.label(), log_file(config, row.id()));
  const auto [toolchain, wheels] =
      prepare_and_run_builder(config, resolved, resolver.sources(), options, progress);
  Record record = start_record(resolved, toolchain);
  require_files_unchanged(row, record, resolver);

  progress.start_phase("audit");
  record.wheels = finish_wheels(config, row, wheels, toolchain, progress);
  // Before the import check, so that a mistyped module or a cut connection costs no second build.
  Built::save(default_built_folder(config), row, record, wheels.front().parent_path());
}

void check_row(const Config& config, const Row& row, Built built, const std::vector<Built>& siblings) {
  if (passed_import_check(row, built.record)) {
    return;
  }
  const fs::path work = work_folder(config, row);
  const FileLock lock(lock_file(config, row), row.label());
  built.require_unchanged();
  Progress progress(row.label(), log_file(config, row.id() + ".imports"));
  const Toolchain toolchain = shared_toolchain(config, row, progress);
  const HiddenBuild hidden(work);
  built.record.import_check = check_imports(row, built, siblings, toolchain, work / "imports", progress);
  Built::save(default_built_folder(config), row, built.record, built.folder);
}

}  // namespace wheelhouse
