#include "executor/slurm/node_job.hpp"

#include <sys/resource.h>

#include <cstdlib>

#include "config/load.hpp"
#include "executor/slurm/slurm_commands.hpp"
#include "host/offline.hpp"
#include "jobs/build_row.hpp"
#include "jobs/import_check.hpp"
#include "jobs/sibling_wheels.hpp"
#include "os/clock.hpp"
#include "os/interrupt.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "store/directory_store.hpp"

namespace wheelhouse {
namespace {

std::string slurm_variable(const std::string& name) {
  const auto value = environment_variable(name);
  if (!value) {
    throw Error("{} is not set; this command is for the jobs that `wheelhouse up --on slurm` submits", name);
  }
  return *value;
}

fs::path node_disk() {
  for (const char* name : {"WHEELHOUSE_WORK_DIR", "SLURM_TMPDIR", "TMPDIR"}) {
    if (const auto folder = environment_variable(name)) {
      return *folder;
    }
  }
  return "/tmp";
}

double cpu_seconds() {
  double seconds = 0;
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) {
      seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
    }
  }
  return seconds;
}

Built read_build(const fs::path& folder, const std::string& fingerprint = "") {
  refresh_folder(folder.parent_path());
  refresh_folder(folder);
  const std::optional<Built> built = Built::read(folder);
  if (!built || (!fingerprint.empty() && built->record.fingerprint.text() != fingerprint)) {
    throw Error("{} does not have the build that was planned; run the command again", folder.string());
  }
  return *built;
}

class NodeJob {
 public:
  NodeJob(SlurmTask task, Shard shard)
      : task_(std::move(task)),
        config_(load_config(task_.config_file)),
        resolver_(config_),
        options_{.compile = {.shard = shard}} {
    const std::vector<Row> rows = all_rows(config_);
    const Row* row = find_by(rows, task_.row_id, &Row::id);
    if (row == nullptr) {
      throw Error("versions.yaml no longer has this row");
    }
    resolved_ = {.row = *row,
                 .source = task_.source,
                 .inputs = task_.inputs,
                 .fingerprint = Fingerprint::of(task_.inputs)};
  }

  void run() {
    const Row& row = resolved_.row;
    if (const auto obstacle = why_not_buildable(row)) {
      throw Error("its node cannot build it: {}. Check `slurm.partition`", *obstacle);
    }
    const Record planned{.fingerprint = resolved_.fingerprint, .inputs = task_.inputs, .ref = task_.ref};
    if (const auto changes = resolver_.changes_since(planned, row); !changes.empty()) {
      throw Error("{} while its job waited; run the command again", join(changes, "; "));
    }
    const auto siblings =
        collect(task_.siblings, [](const std::string& folder) { return read_build(folder); });
    if (task_.kind == JobKind::import_check) {
      check_row(config_, row, own_build(), siblings);
      return;
    }
    add_required_builds(siblings);
    if (task_.kind == JobKind::shard) {
      compile_row(config_, resolved_, resolver_, options_);
      return;
    }
    build_row(config_, resolved_, resolver_, options_);
    try_check();
  }

  bool made_progress() const {
    const LaunchSettings launch{.work = work_folder(config_, resolved_.row, options_.compile.shard)};
    return CompileReport::read(Journal(launch.folder())).made_progress();
  }

 private:
  Built own_build() const {
    return read_build(default_built_folder(config_) / task_.row_id, resolved_.fingerprint.text());
  }

  void add_required_builds(const std::vector<Built>& siblings) {
    for (const auto& [folder, fingerprint] : task_.required) {
      options_.required.push_back(read_build(folder, fingerprint));
    }
    // What a build depends on that had not finished at submission is known only now.
    std::vector<Built> known = options_.required;
    std::ranges::copy(siblings, std::back_inserter(known));
    DirectoryStore no_store(work_folder(config_, resolved_.row) / "no-store");
    options_.their_dependencies =
        SiblingWheels(config_, no_store, nullptr, {}).dependencies_of(resolved_.row, known);
    std::ranges::copy(siblings, std::back_inserter(options_.their_dependencies));
  }

  /// It saves a second wait in the queue, if the check needs nothing that only the login node can get.
  void try_check() const {
    const Built built = own_build();
    const Row& row = resolved_.row;
    const auto is_here = [&](const std::string& package) {
      return package == "torch" && row.component.requires_torch;
    };
    if (imports_anything(row, built.record) && !std::ranges::all_of(built.required_packages(), is_here)) {
      return;
    }
    try {
      check_row(config_, row, built, {});
    } catch (const Error&) {
      // The rows that require this build go on. The check's own job will report the failure.
      note("{}: the import check is left to a job of its own", row.label());
    }
  }

  SlurmTask task_;
  Config config_;
  Resolver resolver_;
  BuildOptions options_;
  ResolvedRow resolved_;
};

/// So that a long build goes on while no client runs. Where nodes may not submit, the client does it.
void submit_continuation(const JobFolder& folder) {
  const int attempt = folder.submission().value_or(Submission()).attempt + 1;
  if (attempt > kMostSubmissions) {
    return;
  }
  try {
    folder.save(Submission{.id = submit_script(folder.script()), .attempt = attempt});
  } catch (const Error& error) {
    note("this node cannot submit the job that goes on: {}", error.what());
  }
}

}  // namespace

void run_node_job(const JobFolder& folder) {
  const auto started = std::chrono::steady_clock::now();
  const SlurmTask task = folder.task();
  const bool is_shard = task.kind == JobKind::shard;
  const std::string number = is_shard ? slurm_variable("SLURM_ARRAY_TASK_ID") : "";
  const std::string element =
      is_shard ? slurm_variable("SLURM_ARRAY_JOB_ID") + "_" + number : slurm_variable("SLURM_JOB_ID");
  // Slurm's SIGTERM must leave us time to write the outcome, and to clear the node's disk.
  const InterruptDelay delay;
  // A requeued job has the same id.
  folder.save(element, {});
  note("job {} has started on {}", element, environment_variable("SLURMD_NODENAME").value_or("its node"));

  const std::string chosen_disk = environment_variable("WHEELHOUSE_WORK_DIR").value_or("");
  std::optional<TemporaryFolder> scratch;
  std::optional<NodeJob> job;
  const auto end_as = [&](JobOutcome::Kind kind, const std::string& message) {
    folder.save(element, {kind, message, job && job->made_progress()});
    note(
        "job {} took {}, and {:.1f} seconds of CPU", element,
        format_duration(std::chrono::round<std::chrono::seconds>(std::chrono::steady_clock::now() - started)),
        cpu_seconds());
  };
  try {
    setenv("WHEELHOUSE_WORK_DIR", scratch.emplace(node_disk()).path().c_str(), 1);
    // uv needs locks that the home folder may lack.
    setenv("UV_CACHE_DIR", (*scratch / "uv").c_str(), 1);
    go_offline();
    job.emplace(task, is_shard ? Shard::parse(fmt::format("{}/{}", number, task.shards)) : Shard()).run();
    end_as(JobOutcome::Kind::succeeded, "");
  } catch (const Interrupted&) {
    end_as(JobOutcome::Kind::stopped, "");
    throw;
  } catch (const Unfinished& error) {
    end_as(JobOutcome::Kind::unfinished, error.what());
    if (!is_shard) {
      setenv("WHEELHOUSE_WORK_DIR", chosen_disk.c_str(), 1);
      submit_continuation(folder);
    }
    throw;
  } catch (const std::runtime_error& error) {
    // Slurm signals the builder too, which may have died of it first.
    end_as(interrupt_is_pending() ? JobOutcome::Kind::stopped : JobOutcome::Kind::failed, error.what());
    throw;
  }
}

}  // namespace wheelhouse
