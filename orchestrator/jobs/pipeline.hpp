#pragma once

#include <vector>

#include "jobs/build_row.hpp"
#include "jobs/failures.hpp"
#include "jobs/row_publisher.hpp"

namespace wheelhouse {

/// The steps from versions.yaml to a store, each over many rows. A row that fails is reported and passed
/// over; `finish` then fails.
class Pipeline {
 public:
  explicit Pipeline(const Config& config) : config_(config), sources_(config) {}

  std::vector<Step> plan(const std::vector<Row>& rows, Store& store);
  /// The plan for an empty store.
  std::vector<Step> plan_afresh(const std::vector<Row>& rows);

  /// Builds the rows that this host can build, without asking any store. A shard gives no builds.
  std::vector<std::pair<Row, Built>> build(const std::vector<Row>& rows, const BuildOptions& options);

  /// Publishes the rows' builds under `folder`, and brings back the earlier builds that rows have returned
  /// to. It first adopts those of their releases that verl-wheelhouse made.
  void publish(const std::vector<Row>& rows, const fs::path& folder, Store& store, bool allow_empty);

  /// Plans, then builds and publishes a row at a time, so that a failure or a kill loses one row at most.
  void update(const std::vector<Row>& rows, Store& store);

  void finish() const { failures_.throw_if_any(); }

 private:
  void adopt(const std::vector<Row>& rows, RowPublisher& publisher);
  void require_folder_unchanged(const Row& row, const Built& built);

  const Config& config_;
  Sources sources_;
  Failures failures_;
};

}  // namespace wheelhouse
