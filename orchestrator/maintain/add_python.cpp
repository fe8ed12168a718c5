#include "maintain/add_python.hpp"

#include <algorithm>
#include <set>

#include "maintain/config_edit.hpp"
#include "maintain/fetched_source.hpp"
#include "maintain/project_metadata.hpp"
#include "maintain/yaml_writer.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

/// Of each arch and stack that lacks this Python, the entries with its highest one.
std::vector<size_t> entries_to_copy(const std::vector<Target>& matrix, const PythonVersion& python) {
  std::vector<size_t> chosen;
  for (size_t index = 0; index < matrix.size(); ++index) {
    const Target& target = matrix[index];
    const auto outranks = [&](const Target& other) {
      return other.arch == target.arch && other.stack() == target.stack() &&
             (other.python == python || other.python > target.python);
    };
    if (std::ranges::none_of(matrix, outranks)) {
      chosen.push_back(index);
    }
  }
  return chosen;
}

YamlNode with_python(YamlNode entry, const PythonVersion& python) {
  YamlNode& value = *std::ranges::find(entry.children, "python", &YamlNode::key);
  value.text = python.text();
  value.plain = value.plain && yaml_scalar("", value.text).plain;
  return entry;
}

void check_support(Sources& sources, const Row& row) {
  const std::string& name = row.component.name;
  const PythonVersion& python = row.target.python;
  try {
    show_status("reading the source of " + name);
    const ProjectMetadata project = read_project_metadata(FetchedSource(sources, row).folder());
    if (!admits_python(project.requires_python, python)) {
      warn(
          "{} {} requires Python {}, which excludes {}; give it `python_versions` without that, or "
          "bump it",
          name, row.component.ref, project.requires_python, python);
    }
  } catch (const Error& error) {
    warn("cannot tell whether {} supports Python {}: {}", name, python, error.what());
  }
  show_status("");
}

void check_components(const Config& config, const std::vector<Row>& new_rows, const PythonVersion& python) {
  Sources sources(config);
  for (const std::string& name : config.component_names()) {
    const auto row =
        std::ranges::find_if(new_rows, [&](const Row& each) { return each.component.name == name; });
    if (row == new_rows.end()) {
      note("{} gets no new row; to build it for Python {}, add that to its python_versions", name, python);
    } else {
      check_support(sources, *row);
    }
  }
}

}  // namespace

std::vector<Row> add_python(const fs::path& file, const PythonVersion& python) {
  ConfigEdit edit(file);
  const Config& before = edit.before();
  const std::vector<size_t> models = entries_to_copy(before.build_matrix, python);
  if (models.empty()) {
    throw Error("{} already has Python {} for every arch and stack", display_path(before.file), python);
  }
  for (const size_t index : models) {
    const YamlNode& model = before.document->root.find("build_matrix")->children[index];
    edit.editor().append({"build_matrix"}, with_python(model, python));
  }
  const Config after = edit.after();
  std::vector<Row> rows = all_rows(after);
  std::set<std::string> old_rows;
  for (const Row& row : all_rows(before)) {
    old_rows.insert(row.id());
  }
  std::erase_if(rows, [&](const Row& row) { return old_rows.contains(row.id()); });
  check_components(after, rows, python);

  Transaction transaction;
  edit.save(transaction);
  update_workflows(after, transaction, &edit.before());
  transaction.commit();
  return rows;
}

}  // namespace wheelhouse
