#include "audit/findings.hpp"

#include <algorithm>

#include "config/encoding.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kMostOfOneKind = 10;
constexpr size_t kLongestMessage = 4000;

}  // namespace

void Findings::add(Severity severity, const std::string& code, std::string_view message) {
  if (++counts_[{code, severity}] <= kMostOfOneKind) {
    // A finding's code leads to a page of its own, in place of the one that an Error names.
    message = split_once(message, "\n  see `").first;
    const char* cut = message.size() > kLongestMessage ? "..." : "";
    listed_.push_back({code, severity, printable(message.substr(0, kLongestMessage)) + cut});
  }
}

std::vector<Problem> Findings::problems() const {
  std::vector<Problem> problems;
  for (const Severity severity : {Severity::error, Severity::warning}) {
    std::map<std::string, size_t> seen;
    for (const Problem& problem : listed_) {
      if (problem.severity != severity) {
        continue;
      }
      problems.push_back(problem);
      const size_t total = counts_.at({problem.code, severity});
      if (++seen[problem.code] == kMostOfOneKind && total > kMostOfOneKind) {
        problems.push_back(
            {problem.code, severity, fmt::format("and {} more of this kind", total - kMostOfOneKind)});
      }
    }
  }
  return problems;
}

std::string printable(std::string_view text) {
  std::string safe(text);
  std::ranges::replace_if(safe, is_control, '?');
  return safe;
}

}  // namespace wheelhouse
