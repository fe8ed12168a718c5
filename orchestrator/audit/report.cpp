#include "audit/report.hpp"

#include <nlohmann/json.hpp>

namespace wheelhouse {

nlohmann::ordered_json problem_json(const Problem& problem) {
  return {{"code", problem.code}, {"severity", word_for(problem.severity)}, {"message", problem.message}};
}

}  // namespace wheelhouse
