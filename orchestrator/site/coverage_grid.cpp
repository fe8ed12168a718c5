#include <algorithm>
#include <set>

#include "os/text.hpp"
#include "site/page_templates.hpp"
#include "site/pages.hpp"
#include "site/site_contents.hpp"

namespace wheelhouse {
namespace {

// These keep the page small. Beyond the first, a component's name is the only link in its line.
constexpr size_t kMostLinkedCells = 2000;
constexpr size_t kMostReasons = 100;

std::vector<UserEnvironment> columns_of(const Coverage& coverage) {
  std::set<UserEnvironment> found;
  for (const auto& [name, component] : coverage) {
    for (const auto& [environment, cell] : component.rows) {
      found.insert(environment);
    }
  }
  std::vector<UserEnvironment> columns(found.begin(), found.end());
  std::ranges::stable_sort(columns, is_shown_before);
  return columns;
}

View line_of(const std::string& name, const ComponentCoverage& component,
             const std::vector<UserEnvironment>& columns, bool links_cells) {
  ViewList cells(columns.size());
  std::string first_page;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (const auto found = component.rows.find(columns[column]); found != component.rows.end()) {
      const CoverageCell& cell = found->second;
      const std::string page = cell.package.empty() ? "" : package_page_path(cell.package);
      first_page = first_page.empty() ? page : first_page;
      cells[column]["state"] = cell.state;
      if (links_cells && !page.empty()) {
        cells[column]["link"] = fmt::format("{}#{}", page, wheel_anchor(cell.sha256));
      }
    }
  }
  return {{"name", name}, {"ref", component.ref}, {"page", if_any(first_page)}, {"cells", cells}};
}

std::string describe(const std::vector<const UserEnvironment*>& rows) {
  const UserEnvironment& only = *rows.front();
  return rows.size() > 1 ? count_of(rows.size(), "row")
                         : fmt::format("{}, Python {}, {}", title_of(only.stack), only.python, only.arch);
}

ViewList reasons_of(const Coverage& coverage) {
  ViewList reasons;
  for (const auto& [name, component] : coverage) {
    std::map<std::pair<std::string, std::string>, std::vector<const UserEnvironment*>> rows_by_cause;
    for (const auto& [where, cell] : component.rows) {
      if (!cell.reason.empty()) {
        rows_by_cause[{cell.state, cell.reason}].push_back(&where);
      }
    }
    for (const auto& [cause, rows] : rows_by_cause) {
      reasons.emplace_back(
          View{{"state", cause.first}, {"name", name}, {"rows", describe(rows)}, {"reason", cause.second}});
    }
  }
  return reasons;
}

}  // namespace

std::string render_coverage_grid(const Coverage& coverage) {
  const std::vector<UserEnvironment> columns = columns_of(coverage);
  ViewList stacks;
  ViewList heads;
  for (const UserEnvironment& column : columns) {
    if (heads.empty() || column.stack != columns[heads.size() - 1].stack) {
      const auto width = std::ranges::count(columns, column.stack, &UserEnvironment::stack);
      stacks.emplace_back(View{{"width", std::to_string(width)}, {"title", title_of(column.stack)}});
    }
    heads.emplace_back(View{{"python", column.python.text()}, {"arch", column.arch.text()}});
  }
  ViewList lines;
  for (const auto& [name, component] : coverage) {
    lines.emplace_back(
        line_of(name, component, columns, coverage.size() * columns.size() <= kMostLinkedCells));
  }
  ViewList reasons = reasons_of(coverage);
  const std::string more = reasons.size() > kMostReasons ? std::to_string(reasons.size() - kMostReasons) : "";
  reasons.resize(std::min(reasons.size(), kMostReasons));
  return render_html("coverage.html", {{"stacks", stacks},
                                       {"columns", heads},
                                       {"lines", lines},
                                       {"has_reasons", !reasons.empty()},
                                       {"reasons", reasons},
                                       {"more", if_any(more)}});
}

}  // namespace wheelhouse
