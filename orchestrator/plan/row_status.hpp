#pragma once

#include "plan/inputs.hpp"
#include "store/catalog.hpp"

namespace wheelhouse {

enum class RowState {
  current,
  /// Its wheels install, but are not what the row now asks for.
  stale,
  missing,
  /// An earlier build is what the row asks for, and has to become the current one again.
  publish_again,
};

/// It points into the Catalog.
struct RowStatus {
  RowState state = RowState::missing;
  std::vector<std::string> reasons;
  /// The row's current build, and the one that has its inputs. Either may be null.
  const Record* last = nullptr;
  const Record* match = nullptr;
  /// It is current, but no stored record has all its inputs yet, so an edit to the others would go unseen.
  bool needs_record = false;
};

/// The one rule for whether a row is current. It completes `resolved` from the row's last build.
RowStatus status_of(ResolvedRow& resolved, const Catalog& catalog);

/// Whether the store has a build of these very inputs that serves the row, now or from an earlier time.
bool is_published(const Row& row, const Record& build, const Catalog& catalog);

/// What the row promises, and none of these wheels has code for.
GpuList absent_gpu_code(const Row& row, const std::vector<RecordedWheel>& wheels);

}  // namespace wheelhouse
