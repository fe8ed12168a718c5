#pragma once

#include <vector>

#include "jobs/failures.hpp"
#include "plan/plan.hpp"

namespace wheelhouse {

/// A row's inputs short of its source: its settings, scripts and patches. It needs no network.
Inputs repository_inputs(const Config& config, const Row& row);

/// Pins each row's source and fingerprints it. A row for which that fails is reported and left out.
std::vector<ResolvedRow> resolve_rows(const Config& config, const std::vector<Row>& rows, Sources& sources,
                                      Failures& failures);

/// The row as a plan had it. A git source is taken at `revision`, wherever its ref is by now; any other
/// difference from `revision` or `fingerprint` is an Error. Either may be empty.
ResolvedRow resolve_as_planned(const Config& config, const Row& row, Sources& sources,
                               const std::string& revision, const std::string& fingerprint);

}  // namespace wheelhouse
