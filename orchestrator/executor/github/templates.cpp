#include "executor/github/templates.hpp"

#include "os/error.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string_view template_text(std::string_view name) {
  const auto file = workflow_templates().find(name);
  if (file == workflow_templates().end()) {
    throw Error("workflows/ uses <<{}>>, which is no value, action or template", name);
  }
  return trim(file->second);
}

std::string look_up(std::string_view name, const TemplateValues& values) {
  if (const auto value = values.find(name); value != values.end()) {
    return value->second;
  }
  for (const std::string& pin : split(template_text("actions.txt"), '\n')) {
    if (split_once(pin, "@").first == name) {
      return pin;
    }
  }
  return render_template(name, values);
}

std::string fill_in(std::string_view line, const TemplateValues& values) {
  std::string filled;
  while (contains(line, "<<")) {
    const auto [before, rest] = split_once(line, "<<");
    const auto [name, after] = split_once(rest, ">>");
    filled.append(before).append(look_up(name, values));
    line = after;
  }
  return filled.append(line);
}

}  // namespace

std::string render_template(std::string_view name, const TemplateValues& values) {
  std::vector<std::string> lines;
  for (const std::string& line : split(template_text(name), '\n')) {
    const std::string_view content = trim(line);
    const std::string filled = fill_in(content, values);
    if (filled.empty() && !content.empty()) {
      continue;
    }
    const std::string indent = line.substr(0, line.find_first_not_of(' '));
    for (const std::string& part : split(filled, '\n')) {
      lines.push_back(part.empty() ? part : indent + part);
    }
  }
  return join(lines, "\n");
}

std::string single_quoted(std::string_view text) { return fmt::format("'{}'", replace_all(text, "'", "''")); }

}  // namespace wheelhouse
