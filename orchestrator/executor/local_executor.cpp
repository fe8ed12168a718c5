#include "executor/local_executor.hpp"

#include <poll.h>

#include "jobs/failures.hpp"
#include "os/console.hpp"
#include "os/forked_task.hpp"
#include "os/interrupt.hpp"

namespace wheelhouse {
namespace {

constexpr int kPollMilliseconds = 10;

enum class JobState { waiting, running, succeeded, failed };

TaskResult run_in_copy(const std::function<void()>& work) {
  give_up_status_line();
  try {
    work();
    return {};
  } catch (const Unfinished& error) {
    return {Unfinished::kExitStatus, error.what()};
  } catch (const std::runtime_error& error) {
    return {1, error.what()};
  }
}

class LocalExecutor {
 public:
  LocalExecutor(const std::vector<Job>& jobs, JobRunner& runner, Resources machine)
      : jobs_(jobs), runner_(runner), machine_(machine), states_(jobs.size(), JobState::waiting) {}

  void run() {
    for (size_t first_open = 0; first_open < jobs_.size();) {
      if (has_ended(first_open)) {
        ++first_open;
      } else if (const std::optional<size_t> next = find_startable(first_open)) {
        start(*next);
      } else {
        await_one();
      }
    }
  }

 private:
  bool has_ended(size_t job) const { return states_[job] >= JobState::succeeded; }

  std::optional<size_t> find_startable(size_t from) const {
    const auto ended = [&](size_t other) { return has_ended(other); };
    for (size_t job = from; job < jobs_.size(); ++job) {
      if (states_[job] == JobState::waiting && std::ranges::all_of(jobs_[job].needs, ended) &&
          std::ranges::all_of(jobs_[job].follows, ended) && has_room_for(jobs_[job])) {
        return job;
      }
    }
    return std::nullopt;
  }

  bool has_room_for(const Job& job) const {
    const std::optional<Resources> own = runner_.share_of(job);
    Resources all = own.value_or(Resources());
    for (const auto& [other, share] : shares_) {
      all.cores += share.cores;
      all.free_memory += share.free_memory;
    }
    return !own || shares_.empty() ||
           (all.cores <= machine_.cores && all.free_memory <= machine_.free_memory);
  }

  void start(size_t job) {
    for (const size_t need : jobs_[job].needs) {
      if (states_[need] == JobState::failed) {
        states_[job] = JobState::failed;
        runner_.skipped(jobs_[job], jobs_[need]);
        return;
      }
    }
    states_[job] = JobState::running;
    attempt(job, [&] {
      const std::function<void()> work = runner_.prepare(jobs_[job]);
      if (const std::optional<Resources> share = runner_.share_of(jobs_[job])) {
        shares_[job] = *share;
        // Alone, it runs here, and so has the terminal's status line.
        if (shares_.size() > 1 || find_startable(job + 1)) {
          tasks_.try_emplace(job, [&] { return run_in_copy(work); });
          return;
        }
      }
      work();
    });
  }

  void await_one() {
    if (tasks_.empty()) {
      throw Error("the jobs wait for each other in a circle; this is a fault in wheelhouse");
    }
    const InterruptDelay delay;
    for (;; poll(nullptr, 0, kPollMilliseconds)) {
      throw_if_interrupted();
      for (auto task = tasks_.begin(); task != tasks_.end(); ++task) {
        if (const std::optional<TaskResult> result = task->second.poll()) {
          // Ctrl-C reaches the copies too.
          throw_if_interrupted();
          const size_t job = tasks_.extract(task).key();
          attempt(job, [&] { rethrow(*result); });
          return;
        }
      }
    }
  }

  static void rethrow(const TaskResult& result) {
    if (result.status == Unfinished::kExitStatus) {
      throw Unfinished("{}", result.message);
    }
    if (result.status != 0) {
      throw Error("{}", result.message);
    }
  }

  /// Ends the job, unless `work` has left it running in a copy.
  void attempt(size_t job, const std::function<void()>& work) {
    try {
      work();
      if (tasks_.contains(job)) {
        return;
      }
      runner_.succeeded(jobs_[job]);
      states_[job] = JobState::succeeded;
    } catch (const std::runtime_error& error) {
      states_[job] = JobState::failed;
      runner_.failed(jobs_[job], error);
    }
    shares_.erase(job);
  }

  const std::vector<Job>& jobs_;
  JobRunner& runner_;
  Resources machine_;
  std::vector<JobState> states_;
  /// Both by running job.
  std::map<size_t, Resources> shares_;
  std::map<size_t, ForkedTask> tasks_;
};

}  // namespace

void run_locally(const std::vector<Job>& jobs, JobRunner& runner, Resources machine) {
  LocalExecutor(jobs, runner, machine).run();
}

}  // namespace wheelhouse
