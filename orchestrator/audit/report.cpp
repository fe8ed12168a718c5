#include "audit/report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace wheelhouse {

nlohmann::ordered_json problem_json(const Problem& problem) {
  return {{"code", problem.code}, {"severity", word_for(problem.severity)}, {"message", problem.message}};
}

bool AuditSummary::ok() const {
  return std::ranges::none_of(problems,
                              [](const Problem& found) { return found.severity == Severity::error; });
}

}  // namespace wheelhouse
