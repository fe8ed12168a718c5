#include "executor/slurm/slurm_executor.hpp"

#include <poll.h>

#include <csignal>

#include "executor/slurm/followed_job.hpp"
#include "executor/slurm/job_mapping.hpp"
#include "executor/slurm/task_writer.hpp"
#include "jobs/fetch_row.hpp"
#include "jobs/import_check.hpp"
#include "os/clock.hpp"
#include "os/file_lock.hpp"
#include "os/files.hpp"
#include "os/interrupt.hpp"
#include "os/text.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {
namespace {

using Clock = std::chrono::steady_clock;

// Each look costs the controller a request, so they grow rarer while nothing happens.
constexpr std::chrono::milliseconds kShortestPause(500);
constexpr std::chrono::milliseconds kLongestPause(15'000);
constexpr std::chrono::minutes kLongestOutage(15);

enum class Stage {
  waiting,
  /// Its task is written.
  prepared,
  queued,
  succeeded,
  failed,
};

class SlurmRun {
 public:
  SlurmRun(const Config& config, PipelineJobs& pipeline)
      : config_(config), pipeline_(pipeline), jobs_(pipeline.jobs()), stages_(jobs_.size(), Stage::waiting) {
    for (size_t job = 0; job < jobs_.size(); ++job) {
      if (jobs_[job].kind < JobKind::publish && array_of(jobs_, job) == job) {
        const Step& step = pipeline.step_of(jobs_[job]);
        followed_.try_emplace(job, JobFolder(config, step.resolved, jobs_[job].kind),
                              label_of(step.row(), jobs_[job].kind),
                              jobs_[job].kind == JobKind::shard ? step.row().settings.shards : 0);
      }
    }
  }

  void run() {
    const InterruptDelay delay;
    try {
      attach();
      for (auto last_change = Clock::now(); !has_ended(jobs_.size() - 1);) {
        const std::vector<Stage> before = stages_;
        follow();
        prepare();
        submit();
        do_own_work();
        if (stages_ != before) {
          last_change = Clock::now();
        }
        if (!has_ended(jobs_.size() - 1)) {
          pause(std::clamp(
              std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - last_change) / 10,
              kShortestPause, kLongestPause));
        }
      }
      show_status("");
    } catch (const Interrupted&) {
      show_status("");
      if (take_interrupt() == SIGINT) {
        cancel_own_jobs();
      } else {
        note("the Slurm jobs go on");
      }
      throw;
    }
  }

 private:
  Stage stage(size_t job) const { return stages_[array_of(jobs_, job)]; }
  bool has_ended(size_t job) const { return stage(job) >= Stage::succeeded; }
  const ResolvedRow& row_of(size_t job) const { return pipeline_.step_of(jobs_[job]).resolved; }

  template <typename Test>
  bool all_before(size_t job, const Test& test) const {
    return std::ranges::all_of(jobs_[job].needs, test) && std::ranges::all_of(jobs_[job].follows, test);
  }

  /// A failure ends the job, and no other.
  void attempt(size_t job, const std::function<void()>& work) {
    try {
      work();
    } catch (const std::runtime_error& error) {
      throw_if_interrupted();
      stages_[job] = Stage::failed;
      // The build compiles whatever its shards leave out, and meets the same fault if it is one.
      if (jobs_[job].kind == JobKind::shard) {
        warn("{}: going on without shards: {}", row_of(job).row.label(), error.what());
      } else {
        pipeline_.failed(jobs_[job], error);
      }
    }
  }

  void succeed(size_t job) {
    if (followed_.contains(job)) {
      refresh_builds(job);
      followed_.at(job).folder().forget_submission();
      remove_tree(followed_.at(job).folder().wheels());
    }
    pipeline_.succeeded(jobs_[job]);
    stages_[job] = Stage::succeeded;
  }

  void refresh_builds(size_t job) const {
    refresh_folder(config_.state_folder());
    refresh_folder(default_built_folder(config_));
    refresh_folder(default_built_folder(config_) / row_of(job).row.id());
  }

  /// Finds what an earlier client left, and fetches the rows that are still to be submitted.
  void attach() {
    if (followed_.empty()) {
      return;
    }
    require_slurm();
    queue_ = read_queue();
    retire_superseded_jobs();
    for (auto& [job, followed] : followed_) {
      attempt(job, [&, job = job, &followed = followed] {
        const JobKind kind = jobs_[job].kind;
        const bool is_live = followed.find_in(queue_);
        if (!is_live && kind == JobKind::build && reuse_finished_build(config_, row_of(job))) {
          succeed(job);
        } else if (is_live ||
                   (kind != JobKind::import_check && followed.find_unreported() && followed.has_started())) {
          stages_[job] = Stage::queued;
        }
      });
    }
    for (const auto& entry : followed_) {
      const size_t job = entry.first;
      if (jobs_[job].kind != JobKind::build) {
        continue;
      }
      if (stages_[job] == Stage::waiting && !why_not_buildable(row_of(job).row)) {
        attempt(job, [&] { fetch_row(config_, row_of(job), pipeline_.sources()); });
      }
      // Shards come just before their build, and are too late once that has been submitted.
      if (job > 0 && jobs_[job - 1].kind == JobKind::shard && stages_[job] != Stage::waiting &&
          stage(job - 1) == Stage::waiting) {
        stages_[array_of(jobs_, job - 1)] = Stage::succeeded;
      }
    }
  }

  /// They would write to the same folder as the jobs for the row as it is now.
  void retire_superseded_jobs() {
    const auto is_superseded = [&](const std::string& name) {
      return std::ranges::any_of(followed_,
                                 [&](const auto& entry) { return entry.second.folder().supersedes(name); });
    };
    if (const auto ids = live_ids(is_superseded); !ids.empty()) {
      note("cancelling {}, as the row has changed since: {}", count_of(ids.size(), "job"), join(ids, " "));
      cancel_jobs(ids);
      return;
    }
    const fs::path parent = followed_.begin()->second.folder().path().parent_path();
    for (const fs::path& folder : fs::exists(parent) ? list_folder(parent) : std::vector<fs::path>()) {
      if (is_superseded(folder.filename())) {
        remove_tree(folder);
      }
    }
  }

  std::vector<std::string> live_ids(const std::function<bool(const std::string&)>& is_wanted) const {
    std::vector<std::string> ids;
    for (const QueueEntry& entry : queue_) {
      if (!entry.has_ended() && std::ranges::count(ids, entry.id) == 0 && is_wanted(entry.name)) {
        ids.push_back(entry.id);
      }
    }
    return ids;
  }

  bool is_own(const std::string& name) const {
    return std::ranges::any_of(followed_,
                               [&](const auto& entry) { return entry.second.folder().name() == name; });
  }

  /// By name, as the interrupt may have cut an sbatch short.
  void cancel_own_jobs() {
    if (followed_.empty()) {
      return;
    }
    queue_ = read_queue();
    const std::vector<std::string> ids = live_ids([&](const std::string& name) { return is_own(name); });
    cancel_jobs(ids);
    for (const auto& [job, followed] : followed_) {
      followed.folder().forget_submission();
    }
    note("cancelled {}", count_of(ids.size(), "Slurm job"));
  }

  /// A controller that is restarting or busy says nothing about the jobs.
  void look_at_queue() {
    for (const auto start = Clock::now();; pause(std::min(
             kLongestPause,
             std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start) + kShortestPause))) {
      try {
        queue_ = read_queue();
        return;
      } catch (const Error& error) {
        if (Clock::now() - start > kLongestOutage) {
          throw Error("{}\nThe jobs go on, and the same command attaches to them", error.what());
        }
        warn("trying again, as {}", error.what());
      }
    }
  }

  void follow() {
    if (std::ranges::count(stages_, Stage::queued) == 0) {
      return;
    }
    look_at_queue();
    for (auto& [job, followed] : followed_) {
      if (stages_[job] == Stage::queued) {
        attempt(job, [&, job = job, &followed = followed] {
          if (followed.find_in(queue_)) {
            followed.relay_logs();
          } else {
            settle(job, followed);
          }
        });
      }
    }
  }

  /// Whether it was to start after a job that has not succeeded, so that Slurm cancels it.
  bool has_lost_a_need(size_t job) const {
    return std::ranges::any_of(followed_.at(job).submission().after_ok, [&](const std::string& id) {
      return std::ranges::none_of(jobs_[job].needs, [&](size_t need) {
        const FollowedJob& other = followed_.at(need);
        return other.submission().id == id &&
               (stage(need) == Stage::queued || (stage(need) == Stage::succeeded && other.satisfies_slurm()));
      });
    });
  }

  void settle(size_t job, FollowedJob& followed) {
    if (!followed.has_started() && has_lost_a_need(job)) {
      followed.folder().forget_submission();
      stages_[job] = Stage::waiting;
      return;
    }
    const JobEnding ending = followed.judge(queue_);
    if (ending.verdict == JobEnding::Verdict::failed) {
      throw Error("{}", ending.cause);
    }
    if (ending.verdict == JobEnding::Verdict::goes_on) {
      note("{}: {}; going on with what it compiled", row_of(job).row.label(), ending.cause);
      stages_[job] = Stage::waiting;
    } else {
      succeed(job);
    }
  }

  bool drop_if_a_need_failed(size_t job) {
    const auto failed =
        std::ranges::find_if(jobs_[job].needs, [&](size_t need) { return stage(need) == Stage::failed; });
    if (failed == jobs_[job].needs.end()) {
      return false;
    }
    if (std::exchange(stages_[job], Stage::failed) == Stage::queued) {
      attempt(job, [&] { cancel_jobs({followed_.at(job).submission().id}); });
      followed_.at(job).folder().forget_submission();
    }
    pipeline_.skipped(jobs_[job], jobs_[*failed]);
    return true;
  }

  /// An import check is submitted only after its build, whose wheels tell what it waits for and installs.
  void prepare() {
    for (const auto& entry : followed_) {
      const size_t job = entry.first;
      const bool is_check = jobs_[job].kind == JobKind::import_check;
      if (has_ended(job) || drop_if_a_need_failed(job) || stages_[job] != Stage::waiting ||
          (is_check && !all_before(job, [&](size_t other) { return has_ended(other); }))) {
        continue;
      }
      attempt(job, [&] {
        if (is_check && passed_import_check(row_of(job).row, pipeline_.build_of(jobs_[job]).record)) {
          succeed(job);
        } else {
          write_task(config_, pipeline_, jobs_[job], entry.second.folder());
          stages_[job] = Stage::prepared;
        }
      });
    }
  }

  void submit() {
    const auto is_ready = [&](size_t job) {
      return stages_[job] == Stage::prepared &&
             all_before(job, [&](size_t other) { return stage(other) >= Stage::queued; });
    };
    if (std::ranges::none_of(followed_, [&](const auto& entry) { return is_ready(entry.first); })) {
      return;
    }
    // Between looking at the queue and submitting, no other client may do either.
    const FileLock lock(config_.state_folder() / "slurm/lock", "the Slurm jobs of this repository");
    look_at_queue();
    bool is_queue_full = false;
    for (const auto& entry : followed_) {
      if (const size_t job = entry.first; !is_queue_full && is_ready(job) && !drop_if_a_need_failed(job)) {
        attempt(job, [&] { is_queue_full = !submit_one(job); });
      }
    }
  }

  /// False if it has to wait until other jobs have ended.
  bool submit_one(size_t job) {
    FollowedJob& followed = followed_.at(job);
    const auto queued_ids = [&](std::vector<size_t> others) {
      std::erase_if(others, [&](size_t other) {
        return stage(other) != Stage::queued || array_of(jobs_, other) != other;
      });
      return collect(others, [&](size_t other) { return followed_.at(other).submission().id; });
    };
    const std::vector<std::string> after_ok = queued_ids(jobs_[job].needs);
    try {
      if (!followed.find_in(queue_)) {
        followed.submit(script_for(config_, row_of(job), jobs_[job].kind), after_ok,
                        dependency_text(after_ok, queued_ids(jobs_[job].follows)));
      }
    } catch (const SubmissionRefused& refusal) {
      // The controller may have taken it, and only its answer been lost.
      look_at_queue();
      if (!followed.find_in(queue_)) {
        if (refusal.is_for_now() && std::ranges::count(stages_, Stage::queued) > 0) {
          return false;
        }
        throw Error(
            "Slurm refused its job:\n    {}\n  The script is {}; the `slurm` key of versions.yaml changes it",
            refusal.what(), display_path(followed.folder().script()));
      }
    }
    stages_[job] = Stage::queued;
    return true;
  }

  void do_own_work() {
    for (size_t job = 0; job < jobs_.size(); ++job) {
      if (jobs_[job].kind >= JobKind::publish && !has_ended(job) &&
          all_before(job, [&](size_t other) { return has_ended(other); }) && !drop_if_a_need_failed(job)) {
        attempt(job, [&] {
          pipeline_.prepare(jobs_[job])();
          succeed(job);
        });
      }
    }
  }

  std::string status() const {
    std::map<std::string, size_t> counts;
    for (const QueueEntry& entry : queue_) {
      if (!entry.has_ended() && is_own(entry.name)) {
        const bool has_reason = entry.state == "PENDING" && entry.reason != "None";
        ++counts[to_lower(entry.state) + (has_reason ? fmt::format(" ({})", entry.reason) : "")];
      }
    }
    return join(
        collect(counts, [](const auto& count) { return fmt::format("{} {}", count.second, count.first); }),
        ", ");
  }

  void pause(std::chrono::milliseconds time) {
    const std::string jobs = status();
    if (!has_status_line() && !jobs.empty() && jobs != last_status_) {
      note("Slurm jobs: {}", last_status_ = jobs);
    }
    for (const auto end = Clock::now() + time; Clock::now() < end; poll(nullptr, 0, 100)) {
      throw_if_interrupted();
      show_status(fmt::format(
          "[{}] Slurm jobs: {}",
          format_duration(std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - started_)), jobs));
    }
  }

  const Config& config_;
  PipelineJobs& pipeline_;
  /// The index is the last of them.
  const std::vector<Job>& jobs_;
  std::vector<Stage> stages_;
  /// Those that Slurm runs. The first shard stands for its array.
  std::map<size_t, FollowedJob> followed_;
  std::vector<QueueEntry> queue_;
  std::string last_status_;
  Clock::time_point started_ = Clock::now();
};

}  // namespace

Executor slurm_executor(const Config& config) {
  return {.has_many_machines = true,
          .can_build = [&](const Row& row) { return can_build_on_cluster(config.slurm, row); },
          .run = [&](PipelineJobs& pipeline) { SlurmRun(config, pipeline).run(); }};
}

Executor slurm_dry_run(const Config& config) {
  Executor executor = slurm_executor(config);
  executor.is_dry_run = true;
  executor.run = [&](PipelineJobs& pipeline) { print_scripts(config, pipeline); };
  return executor;
}

}  // namespace wheelhouse
