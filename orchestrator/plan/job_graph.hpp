#pragma once

#include <functional>

#include "plan/plan.hpp"

namespace wheelhouse {

enum class JobKind { shard, build, import_check, publish, index };

/// Edges are indices of other jobs.
struct Job {
  JobKind kind = JobKind::build;
  /// Its row, as an index of the plan's steps. The index has none.
  size_t step = 0;
  /// It runs only if these succeeded.
  std::vector<size_t> needs;
  /// It waits for these, however they end.
  std::vector<size_t> follows;
};

struct GraphOptions {
  /// The last kind of job that a chosen row gets.
  JobKind goal = JobKind::index;
  /// Whether there are several machines, so that a row's `shards` are worth having.
  bool has_many_machines = false;
  /// Asked once for each row that is to be built.
  std::function<bool(const Row&)> can_build = [](const Row&) { return true; };
};

/// The jobs that carry a plan out, with each row's together. It has no cycle. The steps must outlive it.
class JobGraph {
 public:
  explicit JobGraph(const std::vector<Step>& steps, GraphOptions options = {});

  const std::vector<Job>& jobs() const { return jobs_; }

  /// Adds the edges that only a finished build can tell: its import check follows the builds of the siblings
  /// that its wheels require, and it is published after the rows of other arches if it lacks a package.
  void note_build(size_t step, const std::vector<WheelName>& wheels,
                  const std::vector<std::string>& required);

 private:
  struct RowJobs {
    bool is_visited = false;
    std::optional<size_t> build;
    std::optional<size_t> import_check;
    std::optional<size_t> publish;
    /// Steps that may make what its wheels require.
    std::vector<size_t> providers;
    bool lacks_package = false;
  };

  size_t add(Job job);
  void add_row(size_t step);
  void add_build(size_t step);
  void follow_providers(size_t job, size_t step);

  const std::vector<Step>& steps_;
  GraphOptions options_;
  std::vector<Job> jobs_;
  std::vector<RowJobs> rows_;
  std::vector<bool> is_required_;
  /// The first build of each `objects_name`.
  std::map<std::string, size_t> first_builds_;
};

/// Rows with the same name here differ only in Python, and can use each other's objects.
std::string objects_name(const Row& row);

}  // namespace wheelhouse
