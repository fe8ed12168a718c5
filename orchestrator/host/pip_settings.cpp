#include "host/uv.hpp"

#include <unistd.h>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/ini.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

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

}  // namespace

std::map<std::string, std::string> pip_settings() {
  std::map<std::string, IniSection> sections;
  for (const fs::path& file : configuration_files()) {
    if (access(file.c_str(), R_OK) == 0) {
      read_ini(read_file(file), sections);
    }
  }
  IniSection settings;
  for (const auto& [name, value] : current_environment()) {
    if (name.starts_with("PIP_") && !value.empty()) {
      settings[ini_key(name.substr(4))] = value;
    }
  }
  // Merging keeps what is already there.
  settings.merge(sections["install"]);
  settings.merge(sections["global"]);
  return settings;
}

}  // namespace wheelhouse
