#pragma once

#include <string>
#include <vector>

#include "audit/audit.hpp"
#include "matrix/row.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

/// The gate: an Error unless these are the row's packages, tagged for it, and each passes its audit.
/// Returns one report per wheel. `environment` says what to check symbols against; the row gives the rest.
std::vector<WheelReport> audit_row_wheels(const Config& config, const Row& row,
                                          const std::vector<fs::path>& wheels,
                                          const AuditOptions& environment = {});

/// Those of `wheel_packages` that are not among these file names.
std::vector<std::string> absent_packages(const Row& row, const std::vector<WheelName>& wheel_names);

}  // namespace wheelhouse
