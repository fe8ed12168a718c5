#include "host/uv.hpp"

#include <unistd.h>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Section = std::map<std::string, std::string>;

/// In pip's order: later files win.
std::vector<fs::path> configuration_files() {
  const auto chosen = environment_variable("PIP_CONFIG_FILE");
  if (chosen == "/dev/null") {
    return {};
  }
  std::vector<fs::path> files;
  for (const auto& folder : split_words(environment_variable("XDG_CONFIG_DIRS").value_or("/etc/xdg"), ":")) {
    files.emplace_back(folder + "/pip/pip.conf");
  }
  files.emplace_back("/etc/pip.conf");
  if (chosen && fs::exists(*chosen)) {
    files.emplace_back(*chosen);
  } else if (const auto home = environment_variable("HOME")) {
    files.emplace_back(*home + "/.pip/pip.conf");
    files.emplace_back(environment_variable("XDG_CONFIG_HOME").value_or(*home + "/.config") +
                       "/pip/pip.conf");
  }
  return files;
}

std::string option_name(std::string_view key) { return replace_all(to_lower(trim(key)), "_", "-"); }

void read_ini(std::string_view text, std::map<std::string, Section>& sections) {
  std::string section;
  std::string* value = nullptr;
  size_t key_indent = 0;
  for (const std::string& line : split(text, '\n')) {
    const std::string_view content = trim(line);
    if (content.empty() || content.starts_with('#') || content.starts_with(';')) {
      continue;
    }
    const size_t indent = line.find_first_not_of(" \t");
    if (value != nullptr && indent > key_indent) {
      *value = std::string(trim(fmt::format("{} {}", *value, content)));
    } else if (content.starts_with('[')) {
      section = split_once(content.substr(1), "]").first;
      value = nullptr;
    } else if (const size_t separator = content.find_first_of("=:"); separator != std::string_view::npos) {
      value = &sections[section][option_name(content.substr(0, separator))];
      *value = trim(content.substr(separator + 1));
      key_indent = indent;
    }
  }
}

}  // namespace

std::map<std::string, std::string> pip_settings() {
  std::map<std::string, Section> sections;
  for (const fs::path& file : configuration_files()) {
    if (access(file.c_str(), R_OK) == 0) {
      read_ini(read_file(file), sections);
    }
  }
  Section settings;
  for (const auto& [name, value] : current_environment()) {
    if (name.starts_with("PIP_") && !value.empty()) {
      settings[option_name(name.substr(4))] = value;
    }
  }
  // Merging keeps what is already there.
  settings.merge(sections["install"]);
  settings.merge(sections["global"]);
  return settings;
}

}  // namespace wheelhouse
