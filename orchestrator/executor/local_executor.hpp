#pragma once

#include "host/machine.hpp"
#include "plan/job_graph.hpp"

namespace wheelhouse {

/// What the jobs of a graph do. A failure is an exception.
class JobRunner {
 public:
  virtual ~JobRunner() = default;

  /// What the job takes of the machine. Nothing for one that has to run in this process.
  virtual std::optional<Resources> share_of(const Job& job) const = 0;
  /// Called in this process. What it returns may be run in a copy of it.
  virtual std::function<void()> prepare(const Job& job) = 0;
  /// It may add edges to jobs that have not started.
  virtual void succeeded(const Job& job) = 0;
  virtual void failed(const Job& job, const std::runtime_error& error) = 0;
  virtual void skipped(const Job& job, const Job& failed_need) = 0;
};

/// Runs jobs side by side as far as `machine` allows, the earlier first. A job that is larger runs alone.
void run_locally(const std::vector<Job>& jobs, JobRunner& runner, Resources machine);

}  // namespace wheelhouse
