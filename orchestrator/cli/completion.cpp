#include <algorithm>

#include "cli/command.hpp"
#include "config/load.hpp"
#include "manual/explanations.hpp"
#include "matrix/row.hpp"
#include "os/console.hpp"
#include "os/embedded_files.hpp"
#include "os/environment.hpp"
#include "os/text.hpp"

namespace wheelhouse {

const EmbeddedFiles& completion_scripts();

namespace {

/// With its quotes taken off, and nothing in it run. The last word, maybe empty, is the one being typed.
std::vector<std::string> words_of(std::string_view line) {
  std::vector<std::string> words(1);
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char c = line[at];
    if (c == '\\' && quote != '\'') {
      words.back() += line.substr(++at, 1);
    } else if (quote == 0 ? c == '"' || c == '\'' : c == quote) {
      quote = quote == 0 ? c : '\0';
    } else if (quote != 0 || !contains(" \t\n", {&c, 1})) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  return words;
}

/// Answers with a line that says "words", "files" or "folders", and then each word, a tab and its meaning.
class Suggestions {
 public:
  explicit Suggestions(std::string_view line) {
    const std::vector<std::string> words = words_of(line);
    typed_ = words.back();
    for (size_t index = 1; index + 1 < words.size(); ++index) {
      take(words[index]);
    }
    if (awaited_ == nullptr && typed_.starts_with("--") && contains(typed_, "=")) {
      const auto [name, value] = split_once(words.back(), "=");
      awaited_ = options_.find(name);
      typed_ = value;
    }
  }

  std::string answer() && {
    if (awaited_ != nullptr) {
      offer_values(*awaited_);
    } else if (typed_.starts_with('-') || (options_.action && next_positional() == nullptr)) {
      offer_options();
    } else if (options_.action) {
      offer_values(*next_positional());
    } else {
      offer_commands();
    }
    return kind_ + offers_;
  }

 private:
  const Option* next_positional() const {
    size_t index = 0;
    const auto found = std::ranges::find_if(options_.all, [&](const Option& option) {
      return option.is_positional() && (option.is_repeated() || index++ == positionals_);
    });
    return found == options_.all.end() ? nullptr : &*found;
  }

  void take(const std::string& word) {
    if (const Option* option = std::exchange(awaited_, nullptr)) {
      take_value(option->name, word);
    } else if (word.starts_with('-')) {
      const auto [name, value] = split_once(word, "=");
      const Option* named = options_.find(word);
      awaited_ = named != nullptr && !named->placeholder.empty() ? named : nullptr;
      take_value(name, value);
    } else if (options_.action) {
      ++positionals_;
    } else {
      options_ = options_of(&find_command(word), global_);
    }
  }

  void take_value(std::string_view name, std::string_view value) {
    if (name == "--config") {
      global_.config = value;
      if (value.starts_with("~/")) {
        global_.config.replace(0, 1, environment_variable("HOME").value_or("~"));
      }
    }
  }

  void offer(std::string_view word, std::string_view meaning) {
    if (word.starts_with(typed_)) {
      offers_ += fmt::format("\n{}\t{}", word, meaning);
    }
  }

  void offer_each(const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      offer(word, "");
    }
  }

  void offer_commands() {
    for (const auto& [order, command] : commands()) {
      offer(command.name, command.summary);
    }
  }

  void offer_options() {
    for (const Option& option : options_.all) {
      if (!option.is_positional()) {
        offer(option.name, option.help);
      }
    }
  }

  /// The placeholder says what kind of value an option takes.
  void offer_values(const Option& option) {
    static const std::map<std::string_view, MatrixAxis> filters = {{"--arch", MatrixAxis::arch},
                                                                   {"--python", MatrixAxis::python},
                                                                   {"--cuda", MatrixAxis::cuda},
                                                                   {"--torch", MatrixAxis::torch}};
    const std::string& kind = option.placeholder;
    if (kind == "COMMAND") {
      offer_commands();
    } else if (kind == "TOPIC") {
      for (const Explanation& entry : all_explanations()) {
        offer_each(entry.names());
      }
    } else if (kind == "COMPONENT") {
      offer_each(load_config(global_.config_file()).component_names());
    } else if (filters.contains(option.name) && options_.find("--component") != nullptr) {
      offer_each(values_of(load_config(global_.config_file()).build_matrix, filters.at(option.name)));
    } else if (contains(kind, "|")) {
      offer_each(split(kind, '|'));
    } else if (kind.ends_with("DIR") || kind == "STORE") {
      kind_ = "folders";
    } else if (kind.ends_with("WHEEL") || kind == "FILE" || kind == "PATH" || kind == "EXE" ||
               kind == "PYTHON") {
      kind_ = "files";
    }
  }

  GlobalOptions global_;
  Options options_ = options_of(nullptr, global_);
  size_t positionals_ = 0;
  /// The option whose value comes next.
  const Option* awaited_ = nullptr;
  std::string typed_;
  std::string kind_ = "words";
  std::string offers_;
};

Action declare_completion(Options& options) {
  const auto& shell = options.text("shell", "bash|zsh", "The shell to print the script for");
  const auto& line =
      options.text("--suggest", "LINE", "Print what may follow this command line, as the scripts ask");
  options.example("bash", "For ~/.bashrc: eval \"$(wheelhouse completion bash)\"");
  options.example("zsh", "For ~/.zshrc: eval \"$(wheelhouse completion zsh)\"");

  return [&](const GlobalOptions& /*global*/) {
    if (!line.empty()) {
      print_result(Suggestions(line).answer());
      return 0;
    }
    const auto script = completion_scripts().find("wheelhouse." + shell);
    if (script == completion_scripts().end()) {
      throw UsageError("name the shell: bash or zsh");
    }
    print_result(trim(script->second));
    return 0;
  };
}

const Registration kCompletion(220, "completion", declare_completion,
                               "Print the script that makes Tab work in bash or zsh");

}  // namespace
}  // namespace wheelhouse
