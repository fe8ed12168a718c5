#include "plan/report.hpp"

#include <algorithm>

#include "os/quoting.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// A bar ends a cell even within code.
std::string cell(std::string_view markdown) { return replace_all(markdown, "|", "\\|"); }

}  // namespace

std::string markdown_report(const std::vector<Step>& steps, std::string_view store_name) {
  const auto builds = static_cast<size_t>(std::ranges::count_if(steps, &Step::builds));
  std::string report = fmt::format(
      "## Build plan\n\nCompared with what {} holds.\n\n**{} to build, {} to skip**\n\n"
      "| Component | Ref | Arch | CUDA | Python | Torch | Decision | Reason "
      "|\n|---|---|---|---|---|---|---|---|\n",
      markdown_code(store_name), builds, steps.size() - builds);
  for (const Step& step : steps) {
    const Row& row = step.row();
    report += fmt::format("| {} | {} | {} | {} | {} | {} | {} {} | {} |\n", markdown_code(row.component.name),
                          cell(markdown_code(row.component.ref)), markdown_code(row.target.arch.text()),
                          row.target.cuda, row.target.python, row.target.torch,
                          step.builds() ? ":hammer:" : ":fast_forward:", step.verb(),
                          cell(markdown_text(step.reason())));
  }
  return report + "\n<sub>`wheelhouse plan` gives the same answer on your own machine.</sub>\n";
}

}  // namespace wheelhouse
