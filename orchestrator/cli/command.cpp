#include "cli/command.hpp"

#include "os/text.hpp"

namespace wheelhouse {

void Options::option(const std::string& name, const std::string& placeholder, Option::Place place,
                     std::string help) {
  if (auto* const* value = std::get_if<std::string*>(&place); value != nullptr && !(*value)->empty()) {
    help += fmt::format(" (default: {})", **value);
  }
  all.push_back({name, placeholder, help, place});
}

const bool& Options::flag(const std::string& name, const std::string& help) {
  option(name, "", &keep(false), help);
  return *std::get<bool*>(all.back().value);
}

const std::string& Options::text(const std::string& name, const std::string& placeholder,
                                 const std::string& help, const std::string& by_default) {
  option(name, placeholder, &keep(by_default), help);
  return *std::get<std::string*>(all.back().value);
}

const std::vector<std::string>& Options::texts(const std::string& name, const std::string& placeholder,
                                               const std::string& help) {
  option(name, placeholder, &keep<std::vector<std::string>>(), help);
  return *std::get<std::vector<std::string>*>(all.back().value);
}

std::optional<fs::path> GlobalOptions::find_config_file() const {
  if (!config.empty()) {
    return fs::absolute(config);
  }
  for (fs::path folder = fs::current_path();; folder = folder.parent_path()) {
    std::error_code unreadable;
    if (fs::exists(fs::symlink_status(folder / "versions.yaml", unreadable))) {
      return folder / "versions.yaml";
    }
    if (folder == folder.root_path()) {
      return std::nullopt;
    }
  }
}

fs::path GlobalOptions::config_file() const {
  if (const auto file = find_config_file()) {
    return *file;
  }
  throw Error(
      "there is no versions.yaml in {} or above it; go to its folder, pass --config FILE, or start one with "
      "`wheelhouse init`",
      fs::current_path().string());
}

std::map<int, CommandEntry>& commands() {
  static std::map<int, CommandEntry> entries;
  return entries;
}

const CommandEntry& find_command(std::string_view name) {
  std::vector<std::string> names;
  for (const auto& [order, entry] : commands()) {
    if (entry.name == name) {
      return entry;
    }
    names.push_back(entry.name);
  }
  throw UsageError("there is no command '{}'; {}see `wheelhouse --help`", name, suggestion_for(name, names));
}

Options options_of(const CommandEntry* entry, GlobalOptions& global) {
  Options options;
  if (entry != nullptr) {
    options.action = entry->declare(options);
  }
  options.option("--config", "FILE", &global.config,
                 "The versions.yaml to use (default: the nearest at or above this folder)");
  options.option("--verbose", "", &global.verbose, "Also show builders' output and each HTTP request");
  options.option("--quiet", "", &global.quiet, "Show only results, warnings and errors");
  if (entry == nullptr) {
    options.option("--version", "", &global.version, "Print the program's version");
  }
  options.option("--help", "", &global.help, "Print this help");
  return options;
}

std::string suggestion_for(std::string_view word, const std::vector<std::string>& candidates) {
  const auto match = closest_match(word, candidates);
  return match ? fmt::format("did you mean {}? Otherwise ", *match) : "";
}

}  // namespace wheelhouse
