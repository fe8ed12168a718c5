#include "jobs/row_publisher.hpp"

#include <algorithm>

#include "audit/row_wheels.hpp"
#include "jobs/import_check.hpp"
#include "matrix/release.hpp"
#include "os/console.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"
#include "plan/store_fit.hpp"

namespace wheelhouse {
namespace {

fs::path publish_folder(const Config& config) { return config.state_folder() / "publish"; }

// A branch may move during a build, and the next plan sees that. Anything in this repository is simply stale.
void require_row_unchanged(const Row& row, const Record& record, Resolver& resolver) {
  if (const auto changes = resolver.changes_since(record, row); !changes.empty()) {
    throw Error("its build is out of date ({}); build it again", join(changes, "; "));
  }
  if (record.slot != Slot::of(row) || record.fingerprint != Fingerprint::of(record.inputs)) {
    throw Error("its build.json is not that of this row; build it again");
  }
}

void require_published_requirements(const Row& row, const Record& build, Resolver& resolver,
                                    const Catalog& catalog) {
  if (row.component.build_requires.empty()) {
    return;
  }
  const std::vector<Step> steps = judge_rows(resolver.resolve_what_is_here({row}), catalog);
  for (const size_t need : steps.front().needs) {
    const Step& required = steps[need];
    const std::string& name = required.row().component.name;
    const Fingerprint used(build.inputs.at(kRequirementInput + name));
    if (catalog.latest_with(Slot::of(required.row()), used) == nullptr &&
        (required.status.state != RowState::current || required.resolved.fingerprint != used)) {
      throw Error("it was built against a build of {} that is not published; publish that first", name);
    }
  }
}

Record with_inputs(Record record, Inputs inputs) {
  record.fingerprint = Fingerprint::of(inputs);
  record.inputs = std::move(inputs);
  record.coverage = InputCoverage::named_files;
  return record;
}

void print_wheels(const Record& record) {
  for (const RecordedWheel& wheel : record.wheels) {
    print_result("published {}/{}", wheel.release, wheel.name);
  }
}

}  // namespace

RowPublisher::RowPublisher(const Config& config, Store& store, std::optional<Catalog> earlier)
    : config_(config),
      store_(store),
      scratch_lock_(publish_folder(config) / "lock", "this repository's publishing folder"),
      publisher_(store, publish_folder(config) / "scratch", std::move(earlier)) {
  require_same_tag_scheme(config, catalog());
}

std::vector<std::string> RowPublisher::unsupplied_packages(const Row& row, const Built& built) const {
  std::vector<WheelName> supplied = built.record.wheel_names();
  const Slot& slot = built.record.slot;
  for (const Record& other : catalog().records_of(slot.component)) {
    if (other.slot.arch == slot.arch || !slot.overlaps(other.slot.stack) || !catalog().is_current(other)) {
      continue;
    }
    for (const RecordedWheel& wheel : other.wheels) {
      if (wheel.name.fits_any_platform() && wheel.name.fits_python(slot.python)) {
        supplied.push_back(wheel.name);
      }
    }
  }
  return absent_packages(row, supplied);
}

void RowPublisher::adopt(const std::vector<Step>& steps) {
  const Row& row = steps.front().row();
  // One at a time: a rival may adopt the next meanwhile, and publish a later build that ours would displace.
  for (size_t left = catalog().unadopted().count(row.release_tag); left > 0 && needs_adoption(row); --left) {
    adopt_build(steps, catalog().unadopted().lower_bound(row.release_tag)->second);
  }
  prepare_release(row);
}

void RowPublisher::adopt_build(const std::vector<Step>& steps, Record build) {
  const Slot slot = build.slot;
  const ResolvedRow& nearest =
      std::ranges::max_element(steps, {}, [&](const Step& step) {
        return std::pair(step.row().target.arch == slot.arch, step.row().target.stack() == slot.stack);
      })->resolved;
  build = with_inputs(build, nearest.inputs_behind(build));
  build.slot = Slot::of(nearest.row.component, slot.arch, slot.python, slot.stack);
  build.origin = nearest.source.origin;
  build.stacks = stacks_of(config_);
  // Its tree stays, even if versions.yaml has moved on.
  if (std::ranges::count(build.stacks, slot.stack) == 0) {
    build.stacks.push_back(slot.stack);
  }
  const std::string& tag = nearest.row.release_tag;
  // These wheels are public already, so a finding is recorded and reported, and stops nothing.
  publisher_.adopt(tag, build, [&](const fs::path& wheel) {
    AuditSummary audit = audit_wheel(wheel, {}).summary;
    for (const Problem& problem : audit.problems) {
      if (problem.severity == Severity::error) {
        warn("{}/{}: {}", tag, wheel.filename().string(), message_with_page(problem));
      }
    }
    print_result("adopted {}/{}", tag, wheel.filename().string());
    return audit;
  });
}

void RowPublisher::prepare_release(const Row& row) {
  if (needs_adoption(row)) {
    throw Error("the foreign release {} could not be adopted, so nothing is added to it", row.release_tag);
  }
  store_.prepare_release(
      {row.release_tag, release_of(config_, row).title(),
       fmt::format("Wheels of {} at {} for Python {}. Files here are only ever added; "
                   "each `.record.json` says how its wheels were built.",
                   row.component.name, markdown_code(row.component.ref), row.target.python)});
}

void RowPublisher::publish(const Row& row, const Built& built, Resolver& resolver) {
  require_row_unchanged(row, built.record, resolver);
  require_published_requirements(row, built.record, resolver, catalog());
  store_.require_room(row.release_tag, built.wheels());
  built.require_unchanged();
  audit_row_wheels(config_, row, built.wheels());
  if (!passed_import_check(row, built.record)) {
    throw Error(
        "its build has not passed the import check; run `wheelhouse build`, which will not compile it again");
  }
  if (const auto absent = unsupplied_packages(row, built); !absent.empty()) {
    throw Error(
        "it has no wheel of {}, and no published row of another arch supplies an `any` wheel of it. "
        "Publish that row first, or correct wheel_packages",
        join(absent, ", "));
  }
  prepare_release(row);
  print_wheels(publisher_.publish(row.release_tag, stamped(built.record, row), built.folder));
}

void RowPublisher::publish_again(ResolvedRow resolved) {
  const Row& row = resolved.row;
  const RowStatus status = status_of(resolved, catalog());
  if (status.state == RowState::publish_again || status.needs_record) {
    prepare_release(row);
    const Record record = stamped(with_inputs(*status.match, resolved.inputs), row);
    if (status.needs_record) {
      publisher_.add_record(row.release_tag, record);
      note("{}: its record now covers every file that its builder names", row.label());
    } else {
      print_wheels(publisher_.publish_again(row.release_tag, record));
    }
  } else if (status.match != nullptr && status.match != status.last && catalog().is_whole(*status.match)) {
    throw Error("its earlier build cannot be published again: {}", status.reasons.back());
  }
}

Record RowPublisher::stamped(Record record, const Row& row) const {
  record.ref = row.component.ref;
  record.stacks = stacks_of(config_);
  return record;
}

}  // namespace wheelhouse
