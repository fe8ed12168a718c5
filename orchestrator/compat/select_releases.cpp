#include <algorithm>

#include "compat/outputs.hpp"
#include "config/problems.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// Takes rows of one component.
std::vector<Release> group_by_tag(const Config& config, const std::vector<Row>& rows) {
  std::vector<Release> releases;
  for (const Row& row : rows) {
    const auto found = std::ranges::find(releases, row.release_tag, &Release::tag);
    (found == releases.end() ? releases.emplace_back() : *found).rows.push_back(row);
  }
  if (config.release_tags == TagScheme::python) {
    std::ranges::sort(releases, {}, [&](const Release& release) {
      return std::ranges::find(config.build_matrix, release.rows.front().target.python, &Target::python);
    });
  }
  return releases;
}

std::vector<std::string> values_in(const std::vector<Release>& releases, MatrixAxis axis) {
  std::vector<Target> targets;
  for (const Release& release : releases) {
    std::ranges::transform(release.rows, std::back_inserter(targets), &Row::target);
  }
  return values_of(targets, axis);
}

struct Choice {
  std::string_view option;
  std::string value;
  MatrixAxis axis;
};

void keep_matching(std::vector<Release>& releases, const Choice& choice) {
  std::erase_if(releases, [&](const Release& release) {
    return choice.value != "all" && std::ranges::none_of(release.rows, [&](const Row& row) {
             return row.target.value(choice.axis) == choice.value;
           });
  });
}

void insist_on(std::vector<Release>& releases, const std::string& component, const Choice& choice) {
  const std::vector<std::string> built = values_in(releases, choice.axis);
  keep_matching(releases, choice);
  if (releases.empty()) {
    throw Error("{} is not built for {} {}; {}", component, choice.option, choice.value,
                advice_for("", built));
  }
}

void narrow(std::vector<Release>& releases, const std::string& component, const RowFilter& filter) {
  const Choice python{"--python", filter.python, MatrixAxis::python};
  const Choice torch{"--torch", filter.torch, MatrixAxis::torch};
  const Choice cuda{"--cuda", filter.cuda, MatrixAxis::cuda};
  if (filter.python == "all") {
    keep_matching(releases, torch);
    keep_matching(releases, cuda);
    return;
  }
  if (filter.component == "all") {
    keep_matching(releases, python);
    if (releases.empty()) {
      return;
    }
  }
  for (const Choice& choice : {python, torch, cuda}) {
    insist_on(releases, component, choice);
  }
  if (releases.size() > 1) {
    throw Error(
        "{} has {} releases for Python {}; choose with --torch ({}) and --cuda ({}), or pass --python all",
        component, releases.size(), filter.python, join(values_in(releases, MatrixAxis::torch), ", "),
        join(values_in(releases, MatrixAxis::cuda), ", "));
  }
}

}  // namespace

std::vector<Release> select_releases(const Config& config, const RowFilter& filter) {
  std::map<std::string, std::vector<Row>> rows_by_component;
  for (Row& row : select_rows(config, {.component = filter.component})) {
    rows_by_component[row.component.name].push_back(std::move(row));
  }
  if (filter.component != "all") {
    rows_by_component.try_emplace(filter.component);
  }
  const std::vector<std::string> pythons = values_of(config.build_matrix, MatrixAxis::python);
  if (filter.python != "all" && std::ranges::find(pythons, filter.python) == pythons.end()) {
    throw Error("no entry of build_matrix has Python {}; pass --python with one of {}, or all", filter.python,
                join(pythons, ", "));
  }
  std::vector<Release> selected;
  for (const auto& [component, rows] : rows_by_component) {
    std::vector<Release> releases = group_by_tag(config, rows);
    narrow(releases, component, filter);
    std::ranges::move(releases, std::back_inserter(selected));
  }
  return selected;
}

}  // namespace wheelhouse
