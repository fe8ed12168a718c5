#pragma once

#include <algorithm>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <vector>

namespace wheelhouse {

enum class Severity { warning, error };

inline const char* word_for(Severity severity) { return severity == Severity::error ? "error" : "warning"; }

struct Problem {
  /// Stable, for programs: "name-mismatch".
  std::string code;
  Severity severity = Severity::error;
  std::string message;
  /// What would cure it, unless the message says so.
  std::string fix;
};

using ProblemList = std::vector<Problem>;

inline ptrdiff_t count_errors(const ProblemList& problems) {
  return std::ranges::count(problems, Severity::error, &Problem::severity);
}

nlohmann::ordered_json problem_json(const Problem& problem);

/// What an audit found in a whole wheel. A record keeps it.
struct AuditSummary {
  /// Dotted, as "9.0a", over all libraries.
  std::vector<std::string> gpu_archs;
  std::vector<std::string> ptx_archs;
  /// The oldest glibc that it runs on. Empty if it needs none.
  std::string glibc;
  ProblemList problems;

  bool ok() const { return count_errors(problems) == 0; }
};

}  // namespace wheelhouse
