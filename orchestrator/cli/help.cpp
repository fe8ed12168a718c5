#include "cli/command.hpp"
#include "cli/output.hpp"
#include "os/console.hpp"

namespace wheelhouse {
namespace {

std::string section(std::string_view heading, const Table& rows) {
  std::string text = rows.empty() ? "" : fmt::format("\n\n{}:", heading);
  for (const std::string& line : table_lines(rows, "  ")) {
    text += "\n" + line;
  }
  return text;
}

std::string as_typed(const Option& option) {
  if (option.is_positional()) {
    return option.placeholder + (option.is_repeated() ? "..." : "");
  }
  return option.placeholder.empty() ? option.name : fmt::format("{} {}", option.name, option.placeholder);
}

Table rows_of(const std::vector<Option>& options, bool positional) {
  Table rows;
  for (const Option& option : options) {
    if (option.is_positional() == positional) {
      rows.push_back(
          {as_typed(option), option.help + (option.is_repeated() && !positional ? "; may be repeated" : "")});
    }
  }
  return rows;
}

Action declare_help(Options& options) {
  const auto& command = options.text("command", "COMMAND", "The command to explain");
  options.example("plan", "The same as `wheelhouse plan --help`");

  return [&](const GlobalOptions& /*global*/) {
    print_result(help_for(command.empty() ? nullptr : &find_command(command)));
    return 0;
  };
}

const Registration kHelp(230, "help", declare_help, "Explain a command, with examples");

std::string manual_entry() {
  const fs::path installed =
      this_program().parent_path().parent_path() / "share/doc/wheelhouse/docs/README.md";
  return fs::exists(installed) ? installed.string() : "docs/README.md in wheelhouse's source";
}

std::string program_help(const Options& options) {
  Table for_people;
  Table for_workflows;
  for (const auto& [order, command] : commands()) {
    const bool is_step = command.name.starts_with("ci-") || command.name == "slurm-job";
    (is_step ? for_workflows : for_people).push_back({command.name, command.summary});
  }
  const Table first_steps = {{"wheelhouse install NAME", "# Get one package into your environment"},
                             {"wheelhouse init", "# Write a versions.yaml for this machine"},
                             {"wheelhouse add NAME --url URL", "# Add a package to build"},
                             {"wheelhouse up", "# Build it, publish it, write the index"},
                             {"wheelhouse help COMMAND", "# A command's options and examples"}};
  return "Turns one versions.yaml into CUDA wheels, releases and a pip index.\n\n"
         "Usage: wheelhouse [OPTIONS] COMMAND" +
         section("Commands", for_people) +
         section("Steps of the generated workflows and Slurm jobs", for_workflows) +
         section("Options", rows_of(options.all, false)) + section("Examples", first_steps) +
         "\n\nThe manual starts at " + manual_entry() + ".";
}

std::string command_help(const CommandEntry& command, const Options& options) {
  std::string usage = fmt::format("wheelhouse {} [OPTIONS]", command.name);
  for (const Option& option : options.all) {
    if (option.is_required) {
      usage += " " + as_typed(option);
    } else if (option.is_positional()) {
      usage += fmt::format(" [{}]", as_typed(option));
    }
  }
  std::string examples;
  for (const auto& [arguments, meaning] : options.examples) {
    examples += fmt::format("\n  # {}\n  wheelhouse {}{}{}", meaning, command.name,
                            arguments.empty() ? "" : " ", arguments);
  }
  return fmt::format("{}\n\nUsage: {}{}{}\n\nExamples:{}", command.summary, usage,
                     section("Arguments", rows_of(options.all, true)),
                     section("Options", rows_of(options.all, false)), examples);
}

}  // namespace

std::string help_for(const CommandEntry* entry) {
  GlobalOptions global;
  const Options options = options_of(entry, global);
  return entry == nullptr ? program_help(options) : command_help(*entry, options);
}

}  // namespace wheelhouse
