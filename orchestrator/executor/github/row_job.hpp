#pragma once

#include "executor/pipeline.hpp"

namespace wheelhouse {

/// How many jobs a row's build may take, one after the other.
constexpr size_t kMostAttempts = 4;

/// One job of a row: a shard, or an attempt at its build. It tells the steps around it, as outputs, which
/// artifacts and cache entries to fetch and to keep.
class RowJob {
 public:
  /// `row` is as `wheelhouse ci-rows` prints it, and `name` is like shard2 or attempt1.
  RowJob(const Config& config, std::string_view row, std::string_view name);

  /// Checks the runner, makes room on it, and runs the repository's own setup.
  void prepare() const;
  /// A build that runs out of time is no failure while there is an attempt left.
  void build(Store& store) const;

 private:
  bool is_shard() const { return options_.compile.shard.is_partial(); }
  std::string cache_prefix() const;
  void hand_over_objects(bool goes_on) const;

  const Config& config_;
  std::string name_;
  Row row_;
  BuildOptions options_;
  bool has_attempts_left_ = false;
  /// The row for another Python whose objects it starts from, or empty.
  std::string first_row_;
};

}  // namespace wheelhouse
