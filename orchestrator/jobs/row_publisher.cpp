#include "jobs/row_publisher.hpp"

#include <algorithm>

#include "audit/row_wheels.hpp"
#include "jobs/adoption.hpp"
#include "jobs/import_check.hpp"
#include "jobs/resolve.hpp"
#include "matrix/release.hpp"
#include "os/console.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"
#include "plan/demands.hpp"
#include "plan/fingerprint.hpp"
#include "plan/store_fit.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

fs::path publish_folder(const Config& config) { return config.state_folder() / "publish"; }

void require_row_unchanged(const Config& config, const Row& row, const Record& record) {
  std::vector<std::string> changes =
      describe_changes(without_source(record.inputs), repository_inputs(config, row));
  if (record.ref != row.component.ref) {
    changes.push_back(fmt::format("ref {} -> {}", record.ref, row.component.ref));
  }
  require_up_to_date(changes);
  if (record.slot != Slot::of(row) || record.fingerprint != fingerprint_of(record.inputs)) {
    throw Error("its build.json is not that of this row; build it again");
  }
}

void print_wheels(const Record& record) {
  for (const RecordedWheel& wheel : record.wheels) {
    print_result(fmt::format("published {}/{}", wheel.release, wheel.name));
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

bool RowPublisher::is_published(const Row& row, const Built& built) const {
  const Record* same = catalog().latest_with(built.record.slot, built.record.fingerprint);
  return same != nullptr && catalog().is_whole(*same) && gpu_code_never_built(row, *same).empty() &&
         !unmet_demand(row, *same, catalog());
}

std::vector<std::string> RowPublisher::unsupplied_packages(const Row& row, const Built& built) const {
  std::vector<std::string> supplied = built.record.wheel_names();
  const Slot& slot = built.record.slot;
  for (const Record& other : catalog().records_of(slot.component)) {
    if (other.slot.arch == slot.arch || !slot.overlaps(other.slot.stack) || !catalog().is_current(other)) {
      continue;
    }
    for (const RecordedWheel& wheel : other.wheels) {
      if (const auto name = WheelName::parse(wheel.name);
          name.fits_any_platform() && name.fits_python(slot.python)) {
        supplied.push_back(wheel.name);
      }
    }
  }
  return absent_packages(row, supplied);
}

bool RowPublisher::needs_adoption(const Row& row) const {
  return std::ranges::count(catalog().legacy_builds(), row.release_tag, &LegacyBuild::tag) > 0;
}

void RowPublisher::adopt(const std::vector<ResolvedRow>& rows) {
  const Row& row = rows.front().row;
  adopt_release(config_, rows, publisher_);
  prepare_release(row);
}

void RowPublisher::prepare_release(const Row& row) {
  if (needs_adoption(row)) {
    throw Error("verl-wheelhouse's release {} could not be adopted, so nothing is added to it",
                row.release_tag);
  }
  store_.prepare_release(
      {row.release_tag, release_title(config_, row),
       fmt::format("Wheels of {} at {} for Python {}. Files here are only ever added; "
                   "each `.record.json` says how its wheels were built.",
                   row.component.name, markdown_code(row.component.ref), row.target.python)});
}

void RowPublisher::publish(const Row& row, const Built& built) {
  require_row_unchanged(config_, row, built.record);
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

void RowPublisher::publish_again(const ResolvedRow& resolved) {
  const Record* earlier = catalog().latest_with(Slot::of(resolved.row), resolved.fingerprint);
  if (earlier != nullptr && !catalog().is_current(*earlier) && catalog().is_whole(*earlier)) {
    if (const auto demand = unmet_demand(resolved.row, *earlier, catalog())) {
      throw Error("its earlier build cannot be published again: {}", *demand);
    }
    prepare_release(resolved.row);
    print_wheels(publisher_.publish_again(resolved.row.release_tag, stamped(*earlier, resolved.row)));
  }
}

Record RowPublisher::stamped(Record record, const Row& row) const {
  record.ref = row.component.ref;
  record.stacks = stacks_of(config_);
  return record;
}

}  // namespace wheelhouse
