#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// They may stand before or after the command.
struct GlobalOptions {
  /// --config, or empty.
  std::string config;
  bool verbose = false;
  bool quiet = false;
  bool help = false;
  bool version = false;

  /// --config, else the nearest versions.yaml at or above the current folder, else nothing.
  std::optional<fs::path> find_config_file() const;
  /// The same, but having none is an Error.
  fs::path config_file() const;
};

/// Runs a command once its options have their values, and returns the exit status.
using Action = std::function<int(const GlobalOptions&)>;

struct Option {
  using Place = std::variant<bool*, std::string*, std::vector<std::string>*>;

  /// Without dashes if it is positional.
  std::string name;
  /// Empty for a flag. Completion goes by it.
  std::string placeholder;
  std::string help;
  Place value;
  bool is_required = false;

  bool is_positional() const { return !name.starts_with('-'); }
  bool is_repeated() const { return std::holds_alternative<std::vector<std::string>*>(value); }
};

/// What a command takes. CLI11 parses by this list, and completion, which it lacks, and help read it too.
/// That also keeps CLI11, which is slow to compile, in one file.
struct Options {
  std::vector<Option> all;
  /// What follows the command's name, and its meaning. Every command has one at least.
  std::vector<std::pair<std::string, std::string>> examples;
  /// Whether an unambiguous prefix may stand for an option.
  bool accepts_prefixes = false;
  Action action;

  // These give the place that parsing fills. It lives as long as this object, so an Action may refer to it.
  template <typename Value>
  Value& keep(Value value = {}) {
    return *std::static_pointer_cast<Value>(values_.emplace_back(std::make_shared<Value>(std::move(value))));
  }
  const bool& flag(const std::string& name, const std::string& help);
  const std::string& text(const std::string& name, const std::string& placeholder, const std::string& help,
                          const std::string& by_default = "");
  const std::vector<std::string>& texts(const std::string& name, const std::string& placeholder,
                                        const std::string& help);

  /// For a field of something that is kept. Text that is not empty is shown as the default.
  void option(const std::string& name, const std::string& placeholder, Option::Place place, std::string help);
  void require(const std::string& name) { std::ranges::find(all, name, &Option::name)->is_required = true; }
  void example(const std::string& arguments, const std::string& meaning) {
    examples.emplace_back(arguments, meaning);
  }

  /// Null if there is none.
  const Option* find(std::string_view name) const { return find_by(all, name, &Option::name); }

 private:
  std::vector<std::shared_ptr<void>> values_;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  Action (*declare)(Options&);
};

/// By their place in --help.
std::map<int, CommandEntry>& commands();
/// A UsageError if there is no such command.
const CommandEntry& find_command(std::string_view name);
/// The command's own options, if there is a command, and then the global ones.
Options options_of(const CommandEntry* entry, GlobalOptions& global);

/// "did you mean X? Otherwise " if a candidate is near `word`; else empty.
std::string suggestion_for(std::string_view word, const std::vector<std::string>& candidates);
/// Without a command, that of the program.
std::string help_for(const CommandEntry* entry);

/// Each command's file defines one of these.
struct Registration {
  Registration(int order, const char* name, Action (*declare)(Options&), const char* summary) {
    commands().emplace(order, CommandEntry{name, summary, declare});
  }
};

/// Parses the arguments that follow the program's name, runs the command, and returns its exit status.
int run_command_line(std::vector<std::string> arguments);

}  // namespace wheelhouse
