#pragma once

#include "jobs/build_row.hpp"
#include "jobs/row_publisher.hpp"

namespace wheelhouse {

class PipelineJobs;

/// Where `update` has its jobs run. By default that is this machine.
struct Executor {
  bool has_many_machines = false;
  /// It only describes the jobs, so nothing may be written to the store.
  bool is_dry_run = false;
  std::function<bool(const Row&)> can_build = can_build_here;
  std::function<void(PipelineJobs&)> run;
};

/// From rows to a store: it resolves them, asks the planner, and has this machine run the jobs. A row that
/// fails is reported and passed over; `finish` then fails.
class Pipeline {
 public:
  Pipeline(const Config& config, Store& store) : config_(config), store_(store), resolver_(config) {}

  /// After the rows come those that they require. The steps last until the next plan.
  std::vector<Step>& plan(const std::vector<Row>& rows);
  /// Has every row built. The store is asked only about the rows that they require.
  std::vector<Step>& plan_afresh(const std::vector<Row>& rows, const std::string& revision = "");
  const Catalog& catalog() const { return catalog_.value(); }

  /// Builds the rows that this host can build. A shard gives no builds.
  std::vector<std::pair<Row, Built>> build(const std::vector<Row>& rows, const BuildOptions& options);

  /// Publishes the rows' builds under `folder`, and brings back the earlier builds that rows have returned
  /// to. It first adopts their foreign releases.
  void publish(const std::vector<Row>& rows, const fs::path& folder, bool allow_empty);

  /// Publishes each row as soon as it is built, so that a failure or a kill loses no other.
  void update(const std::vector<Row>& rows, const std::function<void()>& write_index,
              const Executor& executor = {});

  /// Downloads what `build` needs for these rows when it is offline. `requirements` are further ones for pip.
  void fetch(const std::vector<Row>& rows, const std::vector<std::string>& requirements);

  void finish() const { failures_.throw_if_any(); }

 private:
  friend class PipelineJobs;

  void adopt(const std::vector<Row>& rows, RowPublisher& publisher);

  const Config& config_;
  Store& store_;
  Resolver resolver_;
  Failures failures_;
  std::optional<Catalog> catalog_;
  std::vector<Step> steps_;
};

}  // namespace wheelhouse
