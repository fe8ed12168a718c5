#include "cli/command_line.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <span>

#include "cli/command.hpp"
#include "cli/help.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// An unset shell variable must not quietly stand for the default.
std::string refuse_empty(const std::string& value) { return value.empty() ? "the value is empty" : ""; }

/// A word with a space in it is a sentence, such as a yank's reason.
bool looks_like_option(std::string_view word) {
  return word.starts_with("--") && !contains(split_once(word, "=").first, " ");
}

class Subcommand : public Options {
 public:
  Subcommand(CLI::App& program, const CommandEntry& entry, GlobalOptions& global)
      : app_(program.add_subcommand(entry.name)), command_(entry.create()) {
    command_->declare(*this);
    app_->add_option("--config", global.config)->check(refuse_empty);
  }

  const std::string& name() const { return app_->get_name(); }
  Command& command() { return *command_; }

  void flag(const std::string& name, bool& value, const std::string& /*help*/) override {
    app_->add_flag(name, value);
    names_.push_back(name);
  }

  void option(const std::string& name, const std::string& /*placeholder*/, std::string& value,
              const std::string& /*help*/) override {
    app_->add_option(name, value)
        ->check(refuse_empty)
        ->multi_option_policy(name.starts_with('-') ? CLI::MultiOptionPolicy::TakeLast
                                                    : CLI::MultiOptionPolicy::Throw);
    names_.push_back(name);
  }

  void option(const std::string& name, const std::string& /*placeholder*/, std::vector<std::string>& values,
              const std::string& /*help*/) override {
    app_->add_option(name, values)->check(refuse_empty)->allow_extra_args(!name.starts_with('-'));
    names_.push_back(name);
  }

  void require(const std::string& name) override { app_->get_option(name)->required(); }
  void accept_prefixes() override { accepts_prefixes_ = true; }
  void example(const std::string& /*arguments*/, const std::string& /*meaning*/) override {}

  /// `words` are those after the command's name.
  void resolve_options(std::span<std::string> words) const {
    for (size_t at = 0; at < words.size() && words[at] != "--"; ++at) {
      if (!looks_like_option(words[at])) {
        continue;
      }
      resolve_option(words[at]);
      // CLI11 would take the next option for the value that an unset shell variable has left out.
      if (takes_value(words[at]) && at + 1 < words.size() && looks_like_option(words[at + 1])) {
        throw UsageError("{0} needs a value; if {1} is meant to be it, write {0}={1}", words[at],
                         words[at + 1]);
      }
    }
  }

 private:
  bool takes_value(const std::string& word) const {
    const CLI::Option* option = app_->get_option_no_throw(word);
    return option != nullptr && option->get_items_expected_min() > 0;
  }

  /// Spells out an abbreviated option, and refuses an unknown one with a suggestion.
  void resolve_option(std::string& argument) const {
    const std::string given(split_once(argument, "=").first);
    if (app_->get_option_no_throw(given) != nullptr) {
      return;
    }
    std::vector<std::string> longer;
    std::ranges::copy_if(names_, std::back_inserter(longer),
                         [&](const std::string& option) { return option.starts_with(given); });
    if (!accepts_prefixes_ || longer.size() != 1) {
      throw UsageError("{} has no option {}; {}see `wheelhouse {} --help`", name(), given,
                       longer.empty() ? suggestion_for(given, names_)
                                      : fmt::format("did you mean {}? Otherwise ", join(longer, " or ")),
                       name());
    }
    argument.replace(0, given.size(), longer.front());
  }

  CLI::App* app_;
  std::unique_ptr<Command> command_;
  std::vector<std::string> names_;
  bool accepts_prefixes_ = false;
};

/// The command that the arguments name, with the options after it resolved; null if they name none.
Subcommand* choose_command(std::vector<Subcommand>& commands, std::vector<std::string>& arguments) {
  auto word = arguments.begin();
  while (word != arguments.end() && word->starts_with('-')) {
    word += *word == "--config" && word + 1 != arguments.end() ? 2 : 1;
  }
  if (word == arguments.end()) {
    return nullptr;
  }
  const auto chosen = std::ranges::find(commands, command_spec(*word).name, &Subcommand::name);
  chosen->resolve_options({word + 1, arguments.end()});
  return &*chosen;
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  CLI::App program;
  GlobalOptions global;
  program.add_option("--config", global.config)->check(refuse_empty);
  program.set_version_flag("-V,--version", "wheelhouse " WHEELHOUSE_VERSION);
  program.require_subcommand(0, 1);

  std::vector<Subcommand> commands;
  for (const CommandEntry& entry : registered_commands()) {
    commands.emplace_back(program, entry, global);
  }

  Subcommand* chosen = choose_command(commands, arguments);
  // CLI11 takes its arguments from the back.
  std::ranges::reverse(arguments);
  try {
    program.parse(arguments);
  } catch (const CLI::CallForVersion& version) {
    print_result(version.what());
    return 0;
  } catch (const CLI::CallForHelp&) {
    print_result(chosen == nullptr ? program_help() : command_help(command_spec(chosen->name())));
    return 0;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see `wheelhouse {}--help`", error.what(),
                     chosen == nullptr ? "" : chosen->name() + " ");
  }
  if (chosen == nullptr) {
    throw UsageError("name a command\n\n{}", program_help());
  }
  return chosen->command().run(global);
}

}  // namespace wheelhouse
