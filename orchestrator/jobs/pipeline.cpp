#include "jobs/pipeline.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "audit/row_wheels.hpp"
#include "jobs/resolve.hpp"
#include "matrix/release.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "plan/fingerprint.hpp"
#include "plan/store_fit.hpp"

namespace wheelhouse {
namespace {

// One that lacks a package depends on another arch's `any` wheel, which must be published before it.
bool is_self_sufficient(const Row& row, const Built& built) {
  return absent_packages(row, built.record.wheel_names()).empty();
}

}  // namespace

std::vector<Step> Pipeline::plan(const std::vector<Row>& rows, Store& store) {
  const Catalog catalog = Catalog::read(store);
  require_same_tag_scheme(config_, catalog);
  if (const auto change = default_stack_change(config_, catalog)) {
    warn(*change);
  }
  return make_plan(resolve_rows(config_, rows, sources_, failures_), catalog);
}

std::vector<Step> Pipeline::plan_afresh(const std::vector<Row>& rows) {
  return make_plan(resolve_rows(config_, rows, sources_, failures_), Catalog());
}

std::vector<std::pair<Row, Built>> Pipeline::build(const std::vector<Row>& rows,
                                                   const BuildOptions& options) {
  std::vector<Row> buildable;
  std::ranges::copy_if(rows, std::back_inserter(buildable), can_build_here);
  if (buildable.empty() && !rows.empty()) {
    throw Error("this host can build none of the chosen rows");
  }
  std::vector<ResolvedRow> resolved;
  for (const Row& row : buildable) {
    failures_.attempt(row, [&] {
      resolved.push_back(resolve_as_planned(config_, row, sources_, options.revision, options.fingerprint));
    });
  }
  std::vector<std::pair<Row, Built>> builds;
  for (const Step& step : make_plan(std::move(resolved), Catalog())) {
    const Row& row = step.resolved.row;
    if (step.action == Action::build && options.compile.shard.is_partial()) {
      failures_.attempt(row, [&] { compile_shard(config_, step.resolved, sources_, options.compile); });
    } else if (step.action == Action::build) {
      failures_.attempt(
          row, [&] { builds.emplace_back(row, build_row(config_, step.resolved, sources_, options)); });
    } else {
      note(fmt::format("{}: {}", row.label(), step.reason));
    }
  }
  return builds;
}

void Pipeline::adopt(const std::vector<Row>& rows, RowPublisher& publisher) {
  std::set<std::string> tried;
  for (const Row& row : rows) {
    if (!publisher.needs_adoption(row) || !tried.insert(row.release_tag).second) {
      continue;
    }
    // Whichever rows were chosen: once the release is ours, a wheel without a record no longer counts.
    const std::vector<Row> siblings = release_of(config_, row).rows;
    if (const auto resolved = resolve_rows(config_, siblings, sources_, failures_);
        resolved.size() == siblings.size()) {
      failures_.attempt(row, [&] { publisher.adopt(resolved); });
    }
  }
}

// A branch may move during a build, and the next plan sees that. A folder of this repository is simply stale.
void Pipeline::require_folder_unchanged(const Row& row, const Built& built) {
  if (source_kind(config_, row) != SourceKind::folder) {
    return;
  }
  Inputs now = built.record.inputs;
  add_source_input(now, sources_.resolve(row));
  require_up_to_date(describe_changes(built.record.inputs, now));
}

void Pipeline::publish(const std::vector<Row>& rows, const fs::path& folder, Store& store, bool allow_empty) {
  RowPublisher publisher(config_, store);
  const size_t records_before = publisher.catalog().records().size();
  adopt(rows, publisher);

  std::vector<std::pair<Row, Built>> builds;
  std::vector<Row> with_earlier_builds;
  bool has_anything = allow_empty || rows.empty();
  for (const Row& row : rows) {
    failures_.attempt(row, [&] {
      const std::optional<Built> built = Built::find(folder, row);
      const auto records = std::ranges::distance(publisher.catalog().history(Slot::of(row)));
      has_anything = has_anything || built || records > 0;
      if (built && !publisher.is_published(row, *built)) {
        require_folder_unchanged(row, *built);
        builds.emplace_back(row, *built);
      } else if (records > 1) {
        with_earlier_builds.push_back(row);
      }
    });
  }
  if (!has_anything) {
    throw Error("{} has no build of the chosen rows; run `wheelhouse build` first", display_path(folder));
  }

  std::ranges::sort(builds, {}, [](const auto& entry) {
    return std::pair(!is_self_sufficient(entry.first, entry.second), entry.first.id());
  });
  for (const auto& entry : builds) {
    if (!publisher.is_published(entry.first, entry.second)) {
      failures_.attempt(entry.first, [&] { publisher.publish(entry.first, entry.second); });
    }
  }
  // Only the source can tell which of a row's builds is wanted now: an old folder of wheels cannot.
  // It is asked anew, as what adoption saw may be older than a rival's build.
  Sources present(config_);
  for (const ResolvedRow& resolved : resolve_rows(config_, with_earlier_builds, present, failures_)) {
    failures_.attempt(resolved.row, [&] { publisher.publish_again(resolved); });
  }
  if (builds.empty() && publisher.catalog().records().size() == records_before) {
    note(fmt::format("nothing new to publish to {}", store.name()));
  }
}

void Pipeline::update(const std::vector<Row>& rows, Store& store) {
  // The store is locked only while a row is being published, never during a build.
  std::optional<Catalog> known;
  const auto publish_one = [&](const ResolvedRow& resolved, const std::optional<Built>& built) {
    RowPublisher publisher(config_, store, std::exchange(known, std::nullopt));
    if (built && !publisher.is_published(resolved.row, *built)) {
      publisher.publish(resolved.row, *built);
    } else {
      publisher.publish_again(resolved);
    }
    known = std::move(publisher).take_catalog();
  };
  std::vector<std::pair<ResolvedRow, Built>> dependent;
  const std::vector<Step> steps = plan(rows, store);
  if (is_remote_store(store.name())) {
    RowPublisher publisher(config_, store);
    adopt(rows, publisher);
  }
  for (const Step& step : steps) {
    const Row& row = step.resolved.row;
    if (step.action == Action::build && !can_build_here(row)) {
      continue;
    }
    note(fmt::format("{}: {}: {}", row.label(), step.verb(), step.reason));
    failures_.attempt(row, [&] {
      if (step.action == Action::publish_again) {
        publish_one(step.resolved, std::nullopt);
      } else if (step.action == Action::build) {
        const Built built = build_row(config_, step.resolved, sources_, {});
        if (is_self_sufficient(row, built)) {
          publish_one(step.resolved, built);
        } else {
          dependent.emplace_back(step.resolved, built);
        }
      }
    });
  }
  for (const auto& entry : dependent) {
    failures_.attempt(entry.first.row, [&] { publish_one(entry.first, entry.second); });
  }
}

}  // namespace wheelhouse
