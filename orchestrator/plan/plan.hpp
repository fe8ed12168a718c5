#pragma once

#include "plan/row_status.hpp"

namespace wheelhouse {

/// One row of a plan. It points into the Catalog.
struct Step {
  ResolvedRow resolved;
  RowStatus status;
  /// The steps whose wheels are installed for its build, by index.
  std::vector<size_t> needs;
  /// An earlier step makes the very same wheels.
  bool is_duplicate = false;

  const Row& row() const { return resolved.row; }
  bool builds() const {
    return !is_duplicate && (status.state == RowState::stale || status.state == RowState::missing);
  }
  bool publishes_again() const { return !is_duplicate && status.state == RowState::publish_again; }
  const char* verb() const { return builds() ? "build" : "skip"; }
  std::string reason() const;
};

/// One step per row, in their order. Every row that one of them requires must be among them.
std::vector<Step> judge_rows(std::vector<ResolvedRow> rows, const Catalog& catalog);

enum class Rebuild { what_changed, every_chosen_row };

/// The same, ready to be carried out: rows that make the same wheels are built once.
std::vector<Step> make_plan(std::vector<ResolvedRow> rows, const Catalog& catalog,
                            Rebuild rebuild = Rebuild::what_changed);

}  // namespace wheelhouse
