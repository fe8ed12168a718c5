#include "os/annotations.hpp"

#include <algorithm>

#include "os/environment.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// The runner cuts a longer message, in the log too.
constexpr size_t kLongestAnnotation = 4096;

std::string escaped_message(std::string_view text) {
  return replace_all(replace_all(replace_all(text, "%", "%25"), "\r", "%0D"), "\n", "%0A");
}

std::string escaped_property(std::string_view text) {
  return replace_all(replace_all(escaped_message(text), ":", "%3A"), ",", "%2C");
}

/// The annotation's properties if `line` starts with a place in a file of the workspace; else empty.
std::string place_of(std::string_view line) {
  const std::string_view heading = split_once(line, ": ").first;
  const std::vector<std::string> fields = split(heading, ':');
  if (fields.size() < 3 || !parse_unsigned(fields.back()) || !parse_unsigned(fields.end()[-2])) {
    return "";
  }
  const fs::path file = join({fields.begin(), fields.end() - 2}, ":");
  std::error_code absent;
  if (!fs::is_regular_file(file, absent)) {
    return "";
  }
  const fs::path inside = fs::relative(file, environment_variable("GITHUB_WORKSPACE").value_or("."), absent);
  if (inside.empty() || *inside.begin() == "..") {
    return "";
  }
  return fmt::format(" file={},line={},col={}", escaped_property(inside.native()), fields.end()[-2],
                     fields.back());
}

}  // namespace

bool in_github_actions() { return environment_variable("GITHUB_ACTIONS") == "true"; }

std::string as_annotations(std::string_view level, std::string_view message) {
  std::vector<std::pair<std::string, std::string>> parts;
  for (const std::string& line : split(message, '\n')) {
    if (std::string place = place_of(line); parts.empty() || !place.empty()) {
      parts.emplace_back(std::move(place), line);
    } else {
      parts.back().second += "\n" + line;
    }
  }
  std::vector<std::string> lines;
  for (const auto& [place, text] : parts) {
    lines.push_back(fmt::format("::{}{}::{}", level, place, escaped_message(text)));
    if (text.size() > kLongestAnnotation) {
      lines.push_back(without_workflow_commands(text));
    }
  }
  return join(lines, "\n");
}

std::string without_workflow_commands(std::string_view text) {
  // A command is "##[" anywhere, or "::" after any blanks, Unicode's too. A lone \r also ends a line.
  std::vector<std::string> lines = split(replace_all(replace_all(text, "##[", "## ["), "\r", "\n"), '\n');
  for (std::string& line : lines) {
    const auto visible = std::ranges::find_if(line, [](unsigned char c) { return c > ' ' && c < 0x7f; });
    if (std::string_view(visible, line.end()).starts_with("::")) {
      line.insert(0, "> ");
    }
  }
  return join(lines, "\n");
}

std::string json_without_workflow_commands(std::string_view json) {
  // No line of JSON starts with "::", and "##[" can only be inside a string.
  return replace_all(json, "##[", R"(##\u005b)");
}

}  // namespace wheelhouse
