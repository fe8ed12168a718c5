#include "matrix/row.hpp"

#include <algorithm>
#include <set>

#include "config/problems.hpp"
#include "os/files.hpp"

namespace wheelhouse {
namespace {

void keep_matching(std::vector<Row>& rows, const Config& config, std::string_view option,
                   const std::string& wanted, MatrixAxis axis) {
  if (wanted == "all") {
    return;
  }
  const std::vector<std::string> known = values_of(config.build_matrix, axis);
  if (std::ranges::find(known, wanted) == known.end()) {
    throw UsageError("{} {}: no entry of build_matrix has that; {}", option, wanted, advice_for("", known));
  }
  std::erase_if(rows, [&](const Row& row) { return row.target.value(axis) != wanted; });
}

Row row_of(const Config& config, const ComponentEntry& entry, size_t index) {
  const Target& target = config.build_matrix[index];
  return {entry.component, target, entry.settings_by_arch.at(target.arch),
          release_tag(config.release_tags, entry.component, target)};
}

void add_rows(std::vector<Row>& rows, const Config& config, const ComponentEntry& entry) {
  for (const size_t index : entry.targets) {
    rows.push_back(row_of(config, entry, index));
  }
}

}  // namespace

std::string Row::label() const {
  return fmt::format("{} {} py{} cu{} torch{}", component.name, target.arch, target.python, target.cuda,
                     target.torch);
}

std::string Row::id() const {
  return fmt::format("{}-{}-py{}-{}-torch{}", component.name, target.arch, target.python,
                     cuda_label(target.cuda), major_minor(target.torch));
}

bool Row::may_make(const std::string& package) const {
  return settings.wheel_packages.empty() || std::ranges::count(settings.wheel_packages, package) > 0;
}

std::optional<Row> row_serving(const Config& config, const ComponentEntry& entry, const Target& target) {
  const std::optional<size_t> index = config.target_serving(entry, target);
  return index ? std::optional(row_of(config, entry, *index)) : std::nullopt;
}

std::vector<Row> required_rows(const Config& config, const Row& row) {
  return collect(row.component.build_requires, [&](const std::string& name) {
    return row_serving(config, *config.find_component(name), row.target).value();
  });
}

std::vector<Row> with_required_rows(const Config& config, std::vector<Row> rows) {
  std::set<std::string> ids;
  std::ranges::transform(rows, std::inserter(ids, ids.end()), &Row::id);
  for (size_t index = 0; index < rows.size(); ++index) {
    for (Row& required : required_rows(config, rows[index])) {
      if (ids.insert(required.id()).second) {
        rows.push_back(std::move(required));
      }
    }
  }
  return rows;
}

std::vector<Row> all_rows(const Config& config) {
  std::vector<Row> rows;
  for (const ComponentEntry& entry : config.components) {
    add_rows(rows, config, entry);
  }
  return rows;
}

std::vector<Row> select_rows(const Config& config, const RowFilter& filter) {
  std::vector<Row> rows;
  if (filter.component == "all") {
    rows = all_rows(config);
  } else if (const ComponentEntry* entry = config.find_component(filter.component)) {
    add_rows(rows, config, *entry);
  } else {
    throw Error("{} has no component '{}'; {}", display_path(config.file), filter.component,
                advice_for(filter.component, config.component_names()));
  }
  keep_matching(rows, config, "--arch", filter.arch, MatrixAxis::arch);
  keep_matching(rows, config, "--python", filter.python, MatrixAxis::python);
  keep_matching(rows, config, "--cuda", filter.cuda, MatrixAxis::cuda);
  keep_matching(rows, config, "--torch", filter.torch, MatrixAxis::torch);
  return rows;
}

}  // namespace wheelhouse
