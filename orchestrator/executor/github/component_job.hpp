#pragma once

#include <string>
#include <vector>

#include "matrix/row.hpp"

namespace wheelhouse {

/// One component's part of a run, which plans, builds and publishes its rows.
struct ComponentJob {
  RowFilter filter;
  /// From 1. Rows that would not fit one matrix are spread over several jobs.
  size_t batch = 1;
  /// If not, it is a trial: every row is built, and kept only as an artifact.
  bool publishes = false;

  static ComponentJob parse(std::string_view json);
  std::vector<Row> rows(const Config& config) const;
};

/// What a run does, as the event that started it decides.
struct RunPlan {
  /// For each stage its ComponentJobs as a JSON array, or empty text if it has none.
  std::vector<std::string> stages;
  bool deploys = false;
};

/// `task` is update, sweep or index. It reads the event from the variables that GitHub Actions sets.
RunPlan plan_run(const Config& config, std::string_view task, const std::string& component,
                 size_t stage_count);

/// The longest chain of components of which each requires the one before.
size_t count_stages(const Config& config);

}  // namespace wheelhouse
