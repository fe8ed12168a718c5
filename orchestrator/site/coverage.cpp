#include "site/coverage.hpp"

#include "os/text.hpp"
#include "plan/demands.hpp"
#include "plan/fingerprint.hpp"
#include "plan/takeover.hpp"

namespace wheelhouse {
namespace {

using Kind = RowState::Kind;

RowState state_of_wheels(const std::vector<RecordedWheel>& wheels, const Catalog& catalog) {
  RowState state{Kind::published, "", wheels.front().name, wheels.front().sha256};
  for (const RecordedWheel& wheel : wheels) {
    if (catalog.find_wheel(wheel) == nullptr) {
      return {Kind::missing, wheel.name + " is gone from the store, or has changed"};
    }
    if (const YankNote* note = catalog.find_yank(wheel.release, wheel.name);
        note != nullptr && note->reason) {
      state = {Kind::yanked, *note->reason, wheel.name, wheel.sha256};
    }
  }
  return state;
}

RowState stale_if_changed(RowState state, std::vector<std::string> changes) {
  if (state.kind != Kind::published || changes.empty()) {
    return state;
  }
  // A site may have readers that versions.yaml has not.
  for (std::string& change : changes) {
    if (change.starts_with("extra_env ")) {
      change = fmt::format("extra_env {} changed", split(change, ' ')[1]);
    }
  }
  return {Kind::stale, join(changes, "; "), state.file_name, state.sha256};
}

/// The row's inputs, with what versions.yaml does not state taken to be as it was.
Inputs stated_inputs(const Row& row, const Record& record) {
  Inputs inputs = inputs_of(row);
  for (const std::string& patch : row.settings.patches) {
    add_file_input(inputs, "patch", patch, "");
  }
  for (const auto& [name, value] : record.inputs) {
    if (name.starts_with("script ") || (name.starts_with("patch ") && inputs.contains(name))) {
      inputs[name] = value;
    }
  }
  return inputs;
}

bool is_from_another_ref(const Row& row, const Record& record) {
  const std::string& ref = row.component.ref;
  const bool is_only_a_label = has_source_of_kind(record.inputs, SourceKind::folder) &&
                               row.component.url.empty() && row.component.sdist.empty();
  return ref != record.ref && !is_only_a_label && !record.commit.starts_with(ref);
}

RowState state_of_legacy(const Row& row, const LegacyBuild& legacy, const Catalog& catalog) {
  std::vector<RecordedWheel> wheels;
  wheels.reserve(legacy.wheels.size());
  for (const Asset& asset : legacy.wheels) {
    wheels.push_back({.name = asset.name, .release = legacy.tag, .sha256 = asset.sha256, .size = asset.size});
  }
  const ResolvedRow resolved{.row = row, .inputs = inputs_of(row)};
  return stale_if_changed(state_of_wheels(wheels, catalog),
                          describe_changes(legacy_inputs(resolved, legacy), resolved.inputs));
}

RowState state_of(const Row& row, const Catalog& catalog) {
  if (const LegacyBuild* legacy = legacy_build_of(row, catalog);
      legacy != nullptr && Slot::of(row).overlaps(legacy->target.stack())) {
    return state_of_legacy(row, *legacy, catalog);
  }
  const auto history = catalog.history(Slot::of(row));
  if (history.empty()) {
    return {};
  }
  const Record& record = history.back();
  std::vector<std::string> changes =
      describe_changes(without_source(record.inputs), stated_inputs(row, record));
  if (is_from_another_ref(row, record)) {
    changes.insert(changes.begin(), fmt::format("ref {} -> {}", record.ref, row.component.ref));
  }
  if (auto demand = unmet_demand(row, record, catalog)) {
    changes.push_back(std::move(*demand));
  }
  return stale_if_changed(state_of_wheels(record.wheels, catalog), std::move(changes));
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
            state_of_wheels(record.wheels, catalog);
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
  for (const Row& row : all_rows(config)) {
    ComponentCoverage& component = coverage[row.component.name];
    component.ref = row.component.ref;
    component.rows[{row.target.stack(), row.target.python, row.target.arch}] = state_of(row, catalog);
  }
  return coverage;
}

}  // namespace wheelhouse
