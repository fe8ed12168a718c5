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

class Command;

struct Option {
  /// Without dashes if it is positional.
  std::string name;
  /// Empty for a flag. Completion goes by it.
  std::string placeholder;
  std::string help;
  std::variant<bool*, std::string*, std::vector<std::string>*> value;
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
  /// It holds the values.
  std::unique_ptr<Command> command;

  void flag(const std::string& name, bool& value, const std::string& help) {
    all.push_back({name, "", help, &value});
  }
  /// A value that is not empty is shown as the default.
  void option(const std::string& name, const std::string& placeholder, std::string& value,
              const std::string& help);
  void option(const std::string& name, const std::string& placeholder, std::vector<std::string>& values,
              const std::string& help) {
    all.push_back({name, placeholder, help, &values});
  }
  void require(const std::string& name) { std::ranges::find(all, name, &Option::name)->is_required = true; }
  void example(const std::string& arguments, const std::string& meaning) {
    examples.emplace_back(arguments, meaning);
  }

  /// Null if there is none.
  const Option* find(std::string_view name) const;
};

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

class Command {
 public:
  virtual ~Command() = default;

  virtual void declare(Options& options) = 0;
  /// Returns the exit status.
  virtual int run(const GlobalOptions& global) = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::function<std::unique_ptr<Command>()> create;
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
template <typename CommandType>
struct Registration {
  Registration(int order, const char* name, const char* summary) {
    commands().emplace(order, CommandEntry{name, summary, [] { return std::make_unique<CommandType>(); }});
  }
};

/// Parses the arguments that follow the program's name, runs the command, and returns its exit status.
int run_command_line(std::vector<std::string> arguments);

}  // namespace wheelhouse
