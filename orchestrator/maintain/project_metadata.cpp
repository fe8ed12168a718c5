#include "maintain/project_metadata.hpp"

#include <toml++/toml.h>

#include <algorithm>

#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

void fill(std::string& field, std::string_view value) {
  if (field.empty()) {
    field = trim(value);
  }
}

bool is_word_character(char c) { return is_alphanumeric(c) || c == '_'; }

void read_pyproject(const fs::path& file, ProjectMetadata& metadata) {
  toml::table table;
  try {
    table = toml::parse(read_file_if_present(file).value_or(""));
  } catch (const toml::parse_error& error) {
    throw Error("the project's pyproject.toml is not valid TOML at line {} ({}); try another ref",
                error.source().begin.line, error.description());
  }
  const auto text = [&](std::string_view path) { return table.at_path(path).value_or(std::string()); };
  const auto has = [&](std::string_view path) { return static_cast<bool>(table.at_path(path)); };
  fill(metadata.name, text("project.name"));
  fill(metadata.name, text("tool.poetry.name"));
  fill(metadata.version, text("project.version"));
  fill(metadata.requires_python, text("project.requires-python"));
  fill(metadata.backend, text("build-system.build-backend"));
  const auto texts = [&](std::string_view path) {
    std::vector<std::string> items;
    if (const toml::array* array = table.at_path(path).as_array()) {
      for (const toml::node& item : *array) {
        items.push_back(item.value_or(std::string()));
      }
    }
    return items;
  };
  metadata.build_requirements = texts("build-system.requires");
  metadata.requirements = texts("project.dependencies");
  metadata.declares_extensions = has("tool.setuptools.ext-modules");
  metadata.has_build_hooks = has("build-system.backend-path") || has("tool.setuptools.cmdclass") ||
                             has("tool.hatch.build.hooks.custom") || has("tool.poetry.build") ||
                             has("tool.hatch.build.targets.wheel.hooks");
}

void read_package_info(const fs::path& file, ProjectMetadata& metadata) {
  const MetadataFields fields(read_file_if_present(file).value_or(""));
  fill(metadata.name, fields.first("Name").value_or(""));
  fill(metadata.version, fields.first("Version").value_or(""));
  fill(metadata.requires_python, fields.first("Requires-Python").value_or(""));
  if (metadata.requirements.empty()) {
    metadata.requirements = fields.all("Requires-Dist");
  }
}

void read_setup_config(const fs::path& file, ProjectMetadata& metadata) {
  std::string section;
  for (const std::string& line : split(read_code(file), '\n')) {
    const auto [key, value] = split_once(line, "=");
    if (line.starts_with('[')) {
      section = trim(line);
    } else if (section == "[metadata]" && trim(key) == "name") {
      fill(metadata.name, value);
    } else if (section == "[options]" && trim(key) == "python_requires") {
      fill(metadata.requires_python, value);
    }
  }
}

/// What follows `name =`, outside any brackets, up to the end of the code or of the brackets that it is in.
std::string_view after_assignment(std::string_view code, std::string_view name) {
  int depth = 0;
  for (size_t at = 0; at < code.size() && depth >= 0; ++at) {
    depth += static_cast<int>(contains("([{", code.substr(at, 1))) -
             static_cast<int>(contains(")]}", code.substr(at, 1)));
    if (depth == 0 && code.substr(at).starts_with(name) && (at == 0 || !is_word_character(code[at - 1]))) {
      const std::string_view rest = trim(code.substr(at + name.size()));
      if (rest.starts_with('=') && !rest.starts_with("==")) {
        return trim(rest.substr(1));
      }
    }
  }
  return "";
}

/// Empty unless the whole expression at the start of `code` is one string.
std::string_view string_literal(std::string_view code) {
  if (!code.starts_with('"') && !code.starts_with('\'')) {
    return "";
  }
  const auto [text, rest] = split_once(code.substr(1), code.substr(0, 1));
  const std::string_view next = trim(split_once(rest, "\n").first);
  return next.empty() || contains(",)#", next.substr(0, 1)) ? text : "";
}

/// What follows `name=` in the last call of setup().
std::string_view after_setup_keyword(std::string_view script, std::string_view name) {
  const size_t call = script.rfind("setup(");
  return call == std::string_view::npos ? ""
                                        : after_assignment(script.substr(script.find('(', call) + 1), name);
}

/// An argument of that call, if it is a string or a variable that holds one.
std::string_view setup_argument(std::string_view script, std::string_view name) {
  const std::string_view value = after_setup_keyword(script, name);
  const std::string_view variable = trim(value.substr(0, value.find_first_of(",)\n")));
  const bool is_variable = !variable.empty() && std::ranges::all_of(variable, is_word_character);
  return string_literal(is_variable ? after_assignment(script, variable) : value);
}

/// The strings of the list that is given as install_requires, there or through a variable of that name.
std::vector<std::string> setup_requirements(std::string_view script) {
  std::string_view list = after_assignment(script, "install_requires");
  list = list.empty() ? after_setup_keyword(script, "install_requires") : list;
  std::vector<std::string> strings;
  while (list.starts_with('[') || list.starts_with(',')) {
    list = trim(list.substr(1));
    if (const std::string_view quote = list.substr(0, 1); is_one_of(quote, {"'", "\""})) {
      const auto [text, rest] = split_once(list.substr(1), quote);
      strings.emplace_back(text);
      list = trim(rest);
    }
  }
  return strings;
}

bool excludes(const std::string& requirement, const Version& version) {
  const size_t start = requirement.find_first_of("<>=!~");
  try {
    return start != std::string::npos && !contains(requirement, ";") &&
           !satisfies(version, replace_all(requirement.substr(start), ")", ""));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::optional<std::string> ProjectMetadata::requirement_against_torch(const std::string& torch) const {
  const std::optional<Version> parsed = Version::parse(torch);
  for (const auto* kind : {&requirements, &build_requirements}) {
    for (const std::string& requirement : *kind) {
      if (parsed && requirement_name(requirement) == "torch" && excludes(requirement, *parsed)) {
        return requirement;
      }
    }
  }
  return std::nullopt;
}

bool is_python_project(const fs::path& folder) {
  return fs::is_regular_file(folder / "pyproject.toml") || fs::is_regular_file(folder / "setup.py");
}

std::string read_code(const fs::path& file) {
  std::vector<std::string> lines = split(read_file_if_present(file).value_or(""), '\n');
  std::erase_if(lines, [](const std::string& line) { return trim(line).starts_with('#'); });
  return join(lines, "\n");
}

ProjectMetadata read_project_metadata(const fs::path& folder) {
  ProjectMetadata metadata{.setup_script = read_code(folder / "setup.py")};
  read_pyproject(folder / "pyproject.toml", metadata);
  read_package_info(folder / "PKG-INFO", metadata);
  read_setup_config(folder / "setup.cfg", metadata);
  fill(metadata.name, setup_argument(metadata.setup_script, "name"));
  fill(metadata.version, setup_argument(metadata.setup_script, "version"));
  fill(metadata.requires_python, setup_argument(metadata.setup_script, "python_requires"));
  if (metadata.requirements.empty()) {
    metadata.requirements = setup_requirements(metadata.setup_script);
  }
  return metadata;
}

}  // namespace wheelhouse
