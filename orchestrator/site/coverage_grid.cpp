#include "site/coverage_grid.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "index/markup.hpp"
#include "os/text.hpp"
#include "site/site_contents.hpp"
#include "site/wheel_card.hpp"

namespace wheelhouse {
namespace {

// These keep the page small. Beyond the first, a component's name is the only link in its line.
constexpr size_t kMostLinkedCells = 2000;
constexpr size_t kMostReasons = 100;

/// In the order of RowState::Kind. Each is also a class.
constexpr std::array kWords{"published", "stale", "yanked", "missing"};
constexpr std::array kMeanings{"ready to install", "installs, but is due a rebuild", "withdrawn",
                               "not built yet"};

const char* word_for(const RowState& state) { return kWords.at(static_cast<size_t>(state.kind)); }

std::string page_of(const RowState& state) { return package_page_path(package_of(state.file_name)); }

std::vector<UserEnvironment> columns_of(const Coverage& coverage) {
  std::set<UserEnvironment> found;
  for (const auto& [name, component] : coverage) {
    for (const auto& [environment, state] : component.rows) {
      found.insert(environment);
    }
  }
  std::vector<UserEnvironment> columns(found.begin(), found.end());
  std::ranges::stable_sort(columns, is_shown_before);
  return columns;
}

std::string render_head(const std::vector<UserEnvironment>& columns) {
  std::string stacks;
  std::string machines;
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i == 0 || columns[i].stack != columns[i - 1].stack) {
      stacks += fmt::format(R"(<th scope="col" colspan="{}"><span>{}</span></th>)",
                            std::ranges::count(columns, columns[i].stack, &UserEnvironment::stack),
                            escape_html(title_of(columns[i].stack)));
    }
    machines += fmt::format(R"(<th scope="col">Python {}<small>{}</small></th>)",
                            escape_html(columns[i].python), escape_html(columns[i].arch));
  }
  return fmt::format("<thead><tr><td rowspan=\"2\"></td>{}</tr>\n<tr>{}</tr></thead>\n", stacks, machines);
}

std::string render_line(const std::string& name, const ComponentCoverage& component,
                        const std::vector<UserEnvironment>& columns, bool links_cells) {
  std::string cells;
  std::string page;
  for (const UserEnvironment& column : columns) {
    const auto found = component.rows.find(column);
    if (found == component.rows.end()) {
      cells += "<td>";
      continue;
    }
    const RowState& state = found->second;
    const bool has_wheel = !state.file_name.empty();
    page = page.empty() && has_wheel ? page_of(state) : page;
    cells += has_wheel && links_cells
                 ? fmt::format(R"(<td><a class="{0}" href="{1}#{2}">{0}</a>)", word_for(state),
                               page_of(state), wheel_anchor(state.sha256))
                 : fmt::format(R"(<td><b class="{0}">{0}</b>)", word_for(state));
  }
  return fmt::format(
      "<tr><th scope=\"row\">{}<small>{}</small></th>{}</tr>\n",
      page.empty() ? escape_html(name) : fmt::format(R"(<a href="{}">{}</a>)", page, escape_html(name)),
      escape_html(component.ref), cells);
}

std::string describe(const std::vector<const UserEnvironment*>& rows) {
  const UserEnvironment& only = *rows.front();
  return rows.size() > 1 ? count_of(rows.size(), "row")
                         : fmt::format("{}, Python {}, {}", title_of(only.stack), only.python, only.arch);
}

std::string render_reasons(const Coverage& coverage) {
  std::string items;
  size_t count = 0;
  for (const auto& [name, component] : coverage) {
    std::map<std::pair<std::string_view, std::string_view>, std::vector<const UserEnvironment*>>
        rows_by_cause;
    for (const auto& [where, state] : component.rows) {
      rows_by_cause[{word_for(state), state.reason}].push_back(&where);
    }
    for (const auto& [cause, rows] : rows_by_cause) {
      if (!cause.second.empty() && ++count <= kMostReasons) {
        items += fmt::format("<li><b class=\"{0}\">{0}</b> {1} <small>{2}</small> <bdi>{3}</bdi></li>\n",
                             cause.first, escape_html(name), escape_html(describe(rows)),
                             escape_html(cause.second));
      }
    }
  }
  if (count > kMostReasons) {
    items += fmt::format("<li>and {} more</li>\n", count - kMostReasons);
  }
  return count == 0
             ? ""
             : "<details class=\"reasons\"><summary>See why</summary><ul>\n" + items + "</ul></details>\n";
}

}  // namespace

std::string render_coverage_grid(const Coverage& coverage) {
  const std::vector<UserEnvironment> columns = columns_of(coverage);
  std::string html =
      "<div class=\"grid\" tabindex=\"0\" role=\"region\" aria-labelledby=\"coverage\"><table>\n" +
      render_head(columns) + "<tbody>\n";
  for (const auto& [name, component] : coverage) {
    html += render_line(name, component, columns, coverage.size() * columns.size() <= kMostLinkedCells);
  }
  html += "</tbody></table></div>\n<ul class=\"legend\">";
  for (size_t kind = 0; kind < kWords.size(); ++kind) {
    html += fmt::format(R"(<li><b class="{0}">{0}</b> {1}</li>)", kWords.at(kind), kMeanings.at(kind));
  }
  return html + "<li>&ndash; not planned</li></ul>\n" + render_reasons(coverage);
}

}  // namespace wheelhouse
