#include "audit/findings.hpp"

#include "cli/output.hpp"

namespace wheelhouse {

void print_findings(const ProblemList& findings) {
  for (auto finding = findings.begin(); finding != findings.end(); ++finding) {
    const auto next = std::next(finding);
    const Colour colour = finding->severity == Severity::error ? Colour::red : Colour::yellow;
    print_result("  {}: {} [{}]", coloured_for_stdout(colour, word_for(finding->severity)),
                 printable(finding->message), finding->code);
    if (!finding->fix.empty() && (next == findings.end() || next->fix != finding->fix)) {
      print_result("    fix: " + printable(finding->fix));
    }
    if (next == findings.end() || next->code != finding->code) {
      print_result("    " + manual_pointer(finding->code, page_of_code(finding->code)));
    }
  }
}

}  // namespace wheelhouse
