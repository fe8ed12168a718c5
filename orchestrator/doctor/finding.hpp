#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "audit/report.hpp"

namespace wheelhouse {

/// A reason why something will not work here, or a warning.
struct Finding {
  /// Stable, for programs: "gpu-arch".
  std::string code;
  Severity severity = Severity::error;
  std::string message;
  /// What would cure it. May be empty.
  std::string fix;
};

using FindingList = std::vector<Finding>;

inline ptrdiff_t count_errors(const FindingList& findings) {
  return std::ranges::count(findings, Severity::error, &Finding::severity);
}

}  // namespace wheelhouse
