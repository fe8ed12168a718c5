#include "plan/plan.hpp"

#include <map>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// A row's fingerprint covers those of the rows that it requires, so they come first.
void judge(std::vector<Step>& steps, size_t index, const Catalog& catalog) {
  Step& step = steps[index];
  if (!step.status.reasons.empty()) {
    return;
  }
  for (const size_t need : step.needs) {
    judge(steps, need, catalog);
    step.resolved.inputs[kRequirementInput + steps[need].row().component.name] =
        steps[need].resolved.fingerprint.text();
  }
  step.status = status_of(step.resolved, catalog);
}

void require_sound_record(const Step& step) {
  if (const Record* record = step.status.match; record != nullptr && record->inputs == step.resolved.inputs &&
                                                record->serial > 0 &&
                                                record->fingerprint != step.resolved.fingerprint) {
    throw Error(
        "the record {} of {} is damaged: its fingerprint is not that of its inputs. Restore it, or move it "
        "away to build its row again",
        record->file_name(), record->slot.component)
        .see("the-record-is-damaged");
  }
}

void mark_as_duplicate(Step& step, const Step& first) {
  if (first.resolved.fingerprint != step.resolved.fingerprint) {
    throw Error(
        "'{}' and '{}' would share one place in the index, yet differ in {}; keep one with cuda_versions or "
        "torch_versions",
        first.row().label(), step.row().label(),
        join(describe_changes(first.resolved.inputs, step.resolved.inputs), "; "));
  }
  step.is_duplicate = true;
  if (step.status.state != RowState::current) {
    step.status.reasons = {"the same build as " + first.row().label()};
  }
}

}  // namespace

std::string Step::reason() const { return join(status.reasons, "; "); }

std::vector<Step> judge_rows(std::vector<ResolvedRow> rows, const Catalog& catalog) {
  std::vector<Step> steps(rows.size());
  std::map<std::string, size_t> index_by_id;
  for (size_t index = 0; index < rows.size(); ++index) {
    index_by_id.emplace(rows[index].row.id(), index);
    steps[index].resolved = std::move(rows[index]);
  }
  for (Step& step : steps) {
    for (const std::string& id : step.resolved.required_ids) {
      step.needs.push_back(index_by_id.at(id));
    }
  }
  for (size_t index = 0; index < steps.size(); ++index) {
    judge(steps, index, catalog);
  }
  return steps;
}

std::vector<Step> make_plan(std::vector<ResolvedRow> rows, const Catalog& catalog, Rebuild rebuild) {
  std::vector<Step> steps = judge_rows(std::move(rows), catalog);
  // Rows share a slot when they differ only in a torch or a CUDA that the component does not use.
  std::map<Slot, size_t> first_of_slot;
  for (size_t index = 0; index < steps.size(); ++index) {
    Step& step = steps[index];
    require_sound_record(step);
    if (rebuild == Rebuild::every_chosen_row && step.resolved.is_chosen) {
      step.status = {.reasons = {"every row is built in this run"}};
    }
    if (const auto [first, is_first] = first_of_slot.emplace(Slot::of(step.row()), index); !is_first) {
      mark_as_duplicate(step, steps[first->second]);
    }
  }
  for (Step& step : steps) {
    for (size_t& need : step.needs) {
      need = first_of_slot.at(Slot::of(steps[need].row()));
    }
  }
  return steps;
}

}  // namespace wheelhouse
