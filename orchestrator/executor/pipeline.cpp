#include "executor/pipeline.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "audit/row_wheels.hpp"
#include "executor/pipeline_jobs.hpp"
#include "jobs/fetch_row.hpp"
#include "jobs/import_check.hpp"
#include "matrix/release.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "plan/store_fit.hpp"

namespace wheelhouse {

std::vector<Step>& Pipeline::plan(const std::vector<Row>& rows) {
  const Catalog& catalog = catalog_.emplace(Catalog::read(store_));
  require_same_tag_scheme(config_, catalog);
  if (const auto change = default_stack_change(config_, catalog)) {
    warn(*change);
  }
  return steps_ = make_plan(resolver_.resolve(rows, failures_), catalog);
}

std::vector<Step>& Pipeline::plan_afresh(const std::vector<Row>& rows, const std::string& revision) {
  static const Catalog nothing;
  std::vector<ResolvedRow> resolved = resolver_.resolve(rows, failures_, {.revision = revision});
  if (!std::ranges::all_of(resolved, &ResolvedRow::is_chosen)) {
    catalog_ = Catalog::read(store_);
  }
  return steps_ = make_plan(std::move(resolved), catalog_ ? *catalog_ : nothing, Rebuild::every_chosen_row);
}

std::vector<std::pair<Row, Built>> Pipeline::build(const std::vector<Row>& rows,
                                                   const BuildOptions& options) {
  std::vector<Row> buildable;
  std::ranges::copy_if(rows, std::back_inserter(buildable), can_build_here);
  if (buildable.empty() && !rows.empty()) {
    throw Error("this host can build none of the chosen rows");
  }
  plan_afresh(buildable, options.revision);
  const JobKind goal = options.compile.makes_wheels() ? JobKind::import_check : JobKind::shard;
  PipelineJobs(*this, {.goal = goal, .can_build = can_build_here}, options).run();

  std::vector<std::pair<Row, Built>> builds;
  for (const Step& step : steps_) {
    if (step.is_duplicate) {
      note("{}: {}", step.row().label(), step.reason());
    } else if (step.resolved.is_chosen && goal != JobKind::shard && !failures_.has(step.row())) {
      builds.emplace_back(step.row(), Built::find(default_built_folder(config_), step.row()).value());
    }
  }
  return builds;
}

void Pipeline::fetch(const std::vector<Row>& rows, const std::vector<std::string>& requirements) {
  std::vector<Row> buildable;
  std::ranges::copy_if(rows, std::back_inserter(buildable), can_build_here);
  if (buildable.empty() && !rows.empty()) {
    throw Error("this host can build none of the chosen rows; fetch them on a machine that can");
  }
  plan_afresh(buildable);
  SiblingWheels siblings(config_, store_, catalog_ ? &*catalog_ : nullptr, steps_);
  const auto keep_here = [&](const Row& user, const Built& built) {
    const Row row =
        row_serving(config_, *config_.find_component(built.record.slot.component), user.target).value();
    Built::save(default_built_folder(config_), row, built.record, built.folder);
  };
  for (const Step& step : steps_) {
    const Row& row = step.row();
    if (step.is_duplicate || why_not_buildable(row)) {
      continue;
    }
    failures_.attempt(row, [&] {
      // Even a published row's source is part of the fingerprints of those that require it.
      fetch_row(config_, step.resolved, resolver_.sources(),
                step.resolved.is_chosen ? requirements : std::vector<std::string>());
      const std::optional<Built> built =
          step.builds() ? Built::find(default_built_folder(config_), row) : siblings.build_of(step);
      if (built && (!step.builds() || (built->record.fingerprint == step.resolved.fingerprint &&
                                       imports_anything(row, built->record)))) {
        const std::vector<Built> others = siblings.dependencies_of(row, {*built});
        fetch_dependencies(config_, row, *built, others);
        keep_here(row, *built);
        std::ranges::for_each(others, [&](const Built& other) { keep_here(row, other); });
      }
      note_fetching_machine(config_, step.resolved);
      note("{}: fetched", row.label());
    });
  }
}

void Pipeline::adopt(const std::vector<Row>& rows, RowPublisher& publisher) {
  std::set<std::string> tried;
  for (const Row& row : rows) {
    if (!publisher.needs_adoption(row) || !tried.insert(row.release_tag).second) {
      continue;
    }
    // Whichever rows were chosen: once the release is ours, a wheel without a record no longer counts.
    const std::vector<Row> siblings = release_of(config_, row).rows;
    std::vector<Step> steps = judge_rows(resolver_.resolve(siblings, failures_), publisher.catalog());
    std::erase_if(steps, [](const Step& step) { return !step.resolved.is_chosen; });
    if (steps.size() == siblings.size()) {
      failures_.attempt(row, [&] { publisher.adopt(steps); });
    }
  }
}

void Pipeline::publish(const std::vector<Row>& rows, const fs::path& folder, bool allow_empty) {
  RowPublisher publisher(config_, store_);
  const Catalog& catalog = publisher.catalog();
  const size_t records_before = catalog.records().size();
  adopt(rows, publisher);

  std::vector<std::pair<Row, Built>> builds;
  std::vector<Row> with_earlier_builds;
  bool has_anything = allow_empty || rows.empty();
  for (const Row& row : rows) {
    failures_.attempt(row, [&] {
      const std::optional<Built> built = Built::find(folder, row);
      const auto history = catalog.history(Slot::of(row));
      has_anything = has_anything || built || !history.empty();
      if (built && !is_published(row, built->record, catalog)) {
        builds.emplace_back(row, *built);
      } else if (std::ranges::distance(history) > 1 ||
                 (!history.empty() && history.back().coverage != InputCoverage::named_files)) {
        with_earlier_builds.push_back(row);
      }
    });
  }
  if (!has_anything) {
    throw Error("{} has no build of the chosen rows; run `wheelhouse build` first", display_path(folder));
  }

  // A row comes after those that it requires, and after another arch's `any` wheel if it lacks a package.
  std::ranges::stable_sort(builds, {}, [&](const auto& entry) {
    const auto& [row, built] = entry;
    return std::tuple(row.component.build_requires.empty() ? 1 : with_required_rows(config_, {row}).size(),
                      !absent_packages(row, built.record.wheel_names()).empty(), row.id());
  });
  for (const auto& entry : builds) {
    if (!is_published(entry.first, entry.second.record, catalog)) {
      failures_.attempt(entry.first, [&] { publisher.publish(entry.first, entry.second, resolver_); });
    }
  }
  // Only the source can tell which of a row's builds is wanted now: an old folder of wheels cannot.
  // It is asked anew, as what adoption saw may be older than a rival's build.
  const SourceRule rule{
      [&](const Row& row) { return std::ranges::distance(catalog.history(Slot::of(row))) > 1; }};
  for (const Step& step :
       judge_rows(Resolver(config_).resolve(with_earlier_builds, failures_, rule), catalog)) {
    if (step.resolved.is_chosen) {
      failures_.attempt(step.row(), [&] { publisher.publish_again(step.resolved); });
    }
  }
  if (builds.empty() && catalog.records().size() == records_before) {
    note("nothing new to publish to {}", store_.name());
  }
  store_.finish_adding();
}

void Pipeline::update(const std::vector<Row>& rows, const std::function<void()>& write_index,
                      const Executor& executor) {
  plan(rows);
  if (!catalog().unadopted().empty() && !executor.is_dry_run) {
    RowPublisher publisher(config_, store_);
    adopt(with_required_rows(config_, rows), publisher);
  }
  std::set<const Row*> elsewhere;
  for (const Step& step : steps_) {
    if (step.builds() && !executor.can_build(step.row())) {
      elsewhere.insert(&step.row());
    } else {
      note("{}: {}: {}", step.row().label(), step.verb(), step.reason());
    }
  }
  const auto finish_and_index = [&] {
    store_.finish_adding();
    write_index();
  };
  PipelineJobs(*this,
               {.has_many_machines = executor.has_many_machines,
                .can_build = [&](const Row& row) { return !elsewhere.contains(&row); }},
               {})
      .run(finish_and_index, executor);
}

}  // namespace wheelhouse
