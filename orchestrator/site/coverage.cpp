#include "site/coverage.hpp"

#include "jobs/resolver.hpp"
#include "os/text.hpp"
#include "plan/plan.hpp"

namespace wheelhouse {
namespace {

CoverageCell cell_of(const Record& record, const Catalog& catalog) {
  const RecordedWheel& first = record.wheels.front();
  CoverageCell cell{"published", "", first.name.package(), first.sha256};
  for (const RecordedWheel& wheel : record.wheels) {
    if (const YankNote* note = catalog.find_yank(wheel.release, wheel.name.text());
        note != nullptr && note->reason) {
      cell = {"yanked", *note->reason, wheel.name.package(), wheel.sha256};
    }
  }
  return cell;
}

CoverageCell cell_of(const RowStatus& status, const Catalog& catalog) {
  std::vector<std::string> reasons = status.reasons;
  // A site may have readers that versions.yaml has not.
  for (std::string& reason : reasons) {
    if (reason.starts_with("extra_env ")) {
      reason = fmt::format("extra_env {} changed", split(reason, ' ')[1]);
    }
  }
  if (status.state == RowState::missing) {
    return {.reason = status.last == nullptr ? "" : join(reasons, "; ")};
  }
  const CoverageCell cell = cell_of(*status.last, catalog);
  return status.state == RowState::current || cell.state == std::string_view("yanked")
             ? cell
             : CoverageCell{"stale", join(reasons, "; "), cell.package, cell.sha256};
}

Coverage coverage_of_store(const Catalog& catalog) {
  Coverage coverage;
  std::map<std::string, std::string> latest_times;
  for (const Record& record : catalog.records()) {
    if (!catalog.is_current(record)) {
      continue;
    }
    ComponentCoverage& component = coverage[record.slot.component];
    if (std::string& latest = latest_times[record.slot.component]; record.publish_time >= latest) {
      latest = record.publish_time;
      component.ref = record.ref;
    }
    for (const Stack& stack : record.stacks) {
      if (record.slot.overlaps(stack)) {
        component.rows[{stack, record.slot.python, record.slot.arch}] =
            catalog.is_whole(record) ? cell_of(record, catalog) : CoverageCell();
      }
    }
  }
  return coverage;
}

}  // namespace

Coverage coverage_of(const Config& config, const Catalog& catalog) {
  if (config.components.empty()) {
    return coverage_of_store(catalog);
  }
  Coverage coverage;
  for (const Step& step : judge_rows(Resolver(config).resolve_what_is_here(all_rows(config)), catalog)) {
    const Row& row = step.row();
    ComponentCoverage& component = coverage[row.component.name];
    component.ref = row.component.ref;
    component.rows[{row.target.stack(), row.target.python, row.target.arch}] = cell_of(step.status, catalog);
  }
  return coverage;
}

}  // namespace wheelhouse
