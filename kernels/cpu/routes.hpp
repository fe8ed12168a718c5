#pragma once

#include <cstdint>
#include <vector>

#include "core/operations.hpp"

namespace wheelhouse::ep {

/// One bit for each lane of a group.
using LaneMask = uint8_t;

inline bool has_lane(LaneMask lanes, int lane) { return (lanes >> lane & 1) != 0; }

/// The way that each token of a dispatch went, as one rank saw it: DeepEP's handle. It owns all that it
/// needs, so it outlives other calls, and even its buffer.
struct Routes : RouteSummary {
  explicit Routes(const RouteSummary& summary) : RouteSummary(summary) {}

  /// For each group, the lanes that each of our tokens went to.
  std::vector<std::vector<LaneMask>> sent;
  /// For each group, the lanes of ours that each token from it went on to. Our own group's entry is empty.
  std::vector<std::vector<LaneMask>> forwarded;
  /// The first received row of each source rank, and then the number of rows.
  std::vector<int> first_row;

  int rows() const { return first_row.back(); }
  int rows_from(int source) const { return first_row[source + 1] - first_row[source]; }
  /// The first received row of each source in that lane, by group.
  std::vector<int> first_rows_of_lane(int lane) const {
    std::vector<int> rows(topology.groups());
    for (int group = 0; group < topology.groups(); ++group) {
      rows[group] = first_row[topology.rank_at(group, lane)];
    }
    return rows;
  }
  /// The tokens of `group` that this rank spreads over its own group.
  const std::vector<LaneMask>& spread(int group) const {
    return group == topology.group_of(rank) ? sent[group] : forwarded[group];
  }
};

}  // namespace wheelhouse::ep
