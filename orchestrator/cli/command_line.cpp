#include "cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>

#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// A word with a space in it is a sentence, such as a yank's reason.
bool looks_like_option(std::string_view word) {
  return word.starts_with("--") && !contains(split_once(word, "=").first, " ");
}

/// Removes the command's name from the arguments. Null if they name none.
const CommandEntry* take_command(std::vector<std::string>& arguments) {
  auto word = arguments.begin();
  while (word != arguments.end() && word->starts_with('-')) {
    word += *word == "--config" && word + 1 != arguments.end() ? 2 : 1;
  }
  if (word == arguments.end()) {
    return nullptr;
  }
  const CommandEntry& entry = find_command(*word);
  arguments.erase(word);
  return &entry;
}

/// Spells out an abbreviated option, and refuses an unknown one with a suggestion.
void resolve_option(std::string& argument, const Options& options, const std::string& command) {
  const std::string given(split_once(argument, "=").first);
  if (options.find(given) != nullptr) {
    return;
  }
  // Some commands call a GPU list by one name and some by the other, so each takes both.
  if (const char* other = given == "--gpus" ? "--gpu-archs" : "--gpus";
      is_one_of(given, {"--gpus", "--gpu-archs"}) && options.find(other) != nullptr) {
    argument.replace(0, given.size(), other);
    return;
  }
  const std::vector<std::string> names = collect(options.all, &Option::name);
  // Prefixes are older than the global options, and must keep their meaning.
  std::vector<std::string> longer;
  std::copy_if(names.begin(), std::ranges::find(names, "--config"), std::back_inserter(longer),
               [&](const std::string& name) { return name.starts_with(given); });
  if (!options.accepts_prefixes || longer.size() != 1) {
    throw UsageError("{} has no option {}; {}see `wheelhouse {} --help`", command, given,
                     longer.empty() ? suggestion_for(given, names)
                                    : fmt::format("did you mean {}? Otherwise ", join(longer, " or ")),
                     command);
  }
  argument.replace(0, given.size(), longer.front());
}

void resolve_options(std::vector<std::string>& words, const Options& options, const std::string& command) {
  for (size_t at = 0; at < words.size() && words[at] != "--"; ++at) {
    if (looks_like_option(words[at])) {
      resolve_option(words[at], options, command);
    }
    // CLI11 would take the next option for the value that an unset shell variable has left out.
    if (const Option* option = options.find(words[at]);
        option != nullptr && !option->is_positional() && !option->placeholder.empty() &&
        at + 1 < words.size() && looks_like_option(words[at + 1])) {
      throw UsageError("{0} needs a value; if {1} is meant to be it, write {0}={1}", words[at],
                       words[at + 1]);
    }
  }
}

void add_to(CLI::App& parser, const Option& option) {
  static const std::map<std::string, std::string> short_names = {
      {"--quiet", "-q,"}, {"--verbose", "-v,"}, {"--version", "-V,"}};
  if (bool* const* flag = std::get_if<bool*>(&option.value)) {
    parser.add_flag((short_names.contains(option.name) ? short_names.at(option.name) : "") + option.name,
                    **flag);
    return;
  }
  CLI::Option* added =
      option.is_repeated()
          ? parser.add_option(option.name, *std::get<std::vector<std::string>*>(option.value))
                ->allow_extra_args(option.is_positional())
          : parser.add_option(option.name, *std::get<std::string*>(option.value))
                ->multi_option_policy(option.is_positional() ? CLI::MultiOptionPolicy::Throw
                                                             : CLI::MultiOptionPolicy::TakeLast);
  added->required(option.is_required)->check([&option](const std::string& value) -> std::string {
    if (option.placeholder == "DIR" && option.name != "--path" && contains(value, "://")) {
      return "it takes a folder, not a URL";
    }
    // An unset shell variable must not quietly stand for the default.
    return value.empty() ? "the value is empty" : "";
  });
}

}  // namespace

int run_command_line(std::vector<std::string> arguments) {
  const CommandEntry* entry = take_command(arguments);
  GlobalOptions global;
  const Options options = options_of(entry, global);
  if (entry != nullptr) {
    resolve_options(arguments, options, entry->name);
  }
  CLI::App parser;
  for (const Option& option : options.all) {
    if (option.name != "--help") {
      add_to(parser, option);
    }
  }
  // CLI11 takes its arguments from the back.
  std::ranges::reverse(arguments);
  try {
    parser.parse(arguments);
  } catch (const CLI::CallForHelp&) {
    global.help = true;
  } catch (const CLI::ParseError& error) {
    throw UsageError("{}; see `wheelhouse {}--help`", error.what(),
                     entry == nullptr ? "" : entry->name + " ");
  }
  if (global.help || global.version) {
    print_result(global.help ? help_for(entry) : "wheelhouse " WHEELHOUSE_VERSION);
    return 0;
  }
  if (entry == nullptr) {
    throw UsageError("name a command\n\n{}", help_for(nullptr));
  }
  if (global.quiet && global.verbose) {
    throw UsageError("--quiet and --verbose contradict each other; give one");
  }
  if (global.quiet || global.verbose) {
    set_verbosity(global.quiet ? Verbosity::quiet : Verbosity::verbose);
  }
  return options.action(global);
}

}  // namespace wheelhouse
