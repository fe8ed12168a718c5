#include "plan/plan.hpp"

#include <map>

#include "os/text.hpp"
#include "plan/demands.hpp"
#include "plan/fingerprint.hpp"
#include "plan/takeover.hpp"

namespace wheelhouse {
namespace {

/// What to compare a row with: its slot's current record, else the likest one of another stack.
const Record* predecessor(const ResolvedRow& resolved, const Catalog& catalog) {
  const Slot slot = Slot::of(resolved.row);
  if (const auto history = catalog.history(slot); !history.empty()) {
    return &history.back();
  }
  const Record* nearest = nullptr;
  size_t fewest = SIZE_MAX;
  for (const Record& record : catalog.records_of(slot.component)) {
    if (record.slot.arch != slot.arch || record.slot.python != slot.python || !catalog.is_current(record)) {
      continue;
    }
    if (const size_t changes = describe_changes(record.inputs, resolved.inputs).size(); changes <= fewest) {
      nearest = &record;
      fewest = changes;
    }
  }
  return nearest;
}

std::pair<Action, std::string> decide_by_manifest(const ResolvedRow& resolved, const LegacyBuild& legacy) {
  const auto changes = describe_changes(legacy_inputs(resolved, legacy), resolved.inputs);
  if (!changes.empty()) {
    return {Action::build, join(changes, "; ")};
  }
  return {Action::adopt,
          fmt::format("published by verl-wheelhouse in {}; its commit is unknown", legacy.tag)};
}

std::pair<Action, std::string> decide(const ResolvedRow& resolved, const Catalog& catalog) {
  if (const LegacyBuild* legacy = legacy_build_of(resolved.row, catalog)) {
    return decide_by_manifest(resolved, *legacy);
  }
  const Record* before = predecessor(resolved, catalog);
  const std::string changes =
      before == nullptr ? "" : join(describe_changes(before->inputs, resolved.inputs), "; ");
  const Record* same = catalog.latest_with(Slot::of(resolved.row), resolved.fingerprint);
  if (same == nullptr && before != nullptr && before->inputs == resolved.inputs &&
      before->fingerprint != resolved.fingerprint) {
    throw Error(
        "the record {} of {} is damaged: its fingerprint is not that of its inputs. Restore it, or move it "
        "away to build its row again",
        before->file_name(), before->slot.component);
  }
  if (same == nullptr) {
    return {Action::build, changes.empty() ? "not published yet" : changes};
  }
  for (const RecordedWheel& wheel : same->wheels) {
    if (catalog.find_wheel(wheel) == nullptr) {
      return {Action::build,
              fmt::format("{}/{} is gone from the store, or has changed", wheel.release, wheel.name)};
    }
  }
  if (auto demand = unmet_demand(resolved.row, *same, catalog)) {
    return {Action::build, std::move(*demand)};
  }
  if (same != before) {
    return {Action::publish_again, changes + ", which was built before and will be published again"};
  }
  return {Action::skip, "published as " + join(same->wheel_names(), ", ")};
}

}  // namespace

std::vector<Step> make_plan(std::vector<ResolvedRow> rows, const Catalog& catalog) {
  std::vector<Step> steps;
  std::map<Slot, size_t> first_of_slot;
  for (ResolvedRow& resolved : rows) {
    auto [action, reason] = decide(resolved, catalog);
    // Rows share a slot when they differ only in a torch or a CUDA that the component does not use.
    if (const auto [first, is_first] = first_of_slot.emplace(Slot::of(resolved.row), steps.size());
        !is_first) {
      const ResolvedRow& twin = steps[first->second].resolved;
      if (twin.fingerprint != resolved.fingerprint) {
        throw Error(
            "'{}' and '{}' would share one place in the index, yet differ in {}; keep one with "
            "cuda_versions or torch_versions",
            twin.row.label(), resolved.row.label(),
            join(describe_changes(twin.inputs, resolved.inputs), "; "));
      }
      if (action != Action::skip) {
        action = Action::skip;
        reason = "the same build as " + twin.row.label();
      }
    }
    steps.push_back({std::move(resolved), action, std::move(reason)});
  }
  return steps;
}

}  // namespace wheelhouse
