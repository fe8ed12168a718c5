#include "launcher/compile_command.hpp"

#include <algorithm>

#include "launcher/nvcc_targets.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Arguments = std::vector<std::string>;
using Names = std::initializer_list<std::string_view>;

std::string last_value(const Arguments& arguments, Names names) {
  const auto found = find_option(arguments, names);
  return found.empty() ? "" : arguments[found.back().index].substr(found.back().offset);
}

Arguments unquoted_words(std::string_view text) {
  Arguments words(1);
  bool quoted = false;
  for (const char c : text) {
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted || !contains(" \t\r\n", {&c, 1})) {
      words.back() += c;
    } else {
      words.emplace_back();
    }
  }
  std::erase(words, "");
  return words;
}

/// CMake's makefiles keep nvcc's include folders in a file. One with more than plain quoting is left to nvcc.
Arguments expand_option_files(const Arguments& arguments) {
  Arguments expanded;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool names_file = arguments[i] == "--options-file" && i + 1 < arguments.size();
    const auto text = names_file ? read_file_if_present(arguments[i + 1]) : std::nullopt;
    if (text && text->find_first_of("\\'") == std::string::npos) {
      std::ranges::copy(unquoted_words(*text), std::back_inserter(expanded));
      ++i;
    } else {
      expanded.push_back(arguments[i]);
    }
  }
  return expanded;
}

Arguments source_files(const Arguments& arguments) {
  Arguments sources;
  for (size_t i = 1; i < arguments.size(); ++i) {
    if (!arguments[i].starts_with('-') && !is_one_of(arguments[i - 1], {"-o", "-include", "-D"}) &&
        is_one_of(fs::path(arguments[i]).extension().native(), {".cu", ".cpp", ".cc", ".cxx", ".c"})) {
      sources.push_back(arguments[i]);
    }
  }
  return sources;
}

/// CMake's tests, and the host code that an nvcc which we did not start hands to its own compiler.
bool is_throwaway(const fs::path& source) {
  const std::string place = fs::current_path() / source.filename();
  return contains(place, "/CMakeScratch/") || contains(place, "/CMakeTmp/") ||
         contains(place, "/CompilerId") || contains(source.native(), "tmpxft_");
}

bool makes_only_gpu_code(const Arguments& arguments) {
  return has_any(arguments, {"-ptx", "--ptx", "-cubin", "--cubin", "-fatbin", "--fatbin"});
}

int nvcc_threads(const Arguments& arguments, int cores) {
  const auto asked = static_cast<int>(parse_unsigned(last_value(arguments, {"--threads", "-t"})).value_or(1));
  // The front end is what takes memory, and it runs once for each virtual architecture.
  const auto call = NvccCall::parse(arguments);
  const size_t passes = call && !call->targets.empty()
                            ? sources_of(call->targets).size()
                            : find_option(arguments, {"-gencode", "--generate-code"}).size();
  return std::max(1, std::min(asked == 0 ? cores : asked, static_cast<int>(passes)));
}

}  // namespace

std::vector<OptionValue> find_option(const Arguments& arguments, Names names) {
  std::vector<OptionValue> found;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const std::string& word = arguments[i];
    for (const std::string_view name : names) {
      if (word == name && i + 1 < arguments.size()) {
        found.push_back({i + 1, 0});
      } else if (word.starts_with(name) && word.size() > name.size()) {
        if (word[name.size()] == '=') {
          found.push_back({i, name.size() + 1});
        } else if (name == "-I" || (name == "-t" && is_digit(word[name.size()]))) {
          found.push_back({i, name.size()});
        }
      }
    }
  }
  return found;
}

std::string native_cpu_flag(const Arguments& arguments) {
  const auto is_a_test = [](const fs::path& source) {
    return is_throwaway(source) || source.stem() == "conftest" || contains(source.native(), "meson-private/");
  };
  if (has_any(arguments, {"-E", "-M", "-MM"}) || std::ranges::all_of(source_files(arguments), is_a_test)) {
    return "";
  }
  // nvcc hands flags on in lists, and the last one holds.
  std::string last;
  for (const std::string& word : split_words(join(arguments, " "), " ,'\"")) {
    if (const size_t start = std::min(word.find("-march="), word.find("-mcpu="));
        start != std::string::npos) {
      last = word.substr(start);
    }
  }
  return contains(last, "=native") ? last : "";
}

std::optional<CompileCommand> CompileCommand::parse(const Arguments& arguments, int cores) {
  const bool is_cuda = fs::path(arguments.at(0)).filename() == "nvcc";
  CompileCommand command{.arguments = is_cuda ? expand_option_files(arguments) : arguments,
                         .is_cuda = is_cuda};
  const Arguments& words = command.arguments;
  const bool makes_object = has_any(words, {"-c", "--compile", "-dc", "--device-c"});
  const bool makes_gpu_code = makes_only_gpu_code(words);
  const Arguments sources = source_files(words);
  if (!(makes_object || makes_gpu_code) || has_any(words, {"-E", "-M", "-MM", "-S", "--dryrun", "-dryrun"}) ||
      sources.size() != 1 || is_throwaway(sources.front())) {
    return std::nullopt;
  }
  command.source = sources.front();
  command.object = makes_gpu_code ? "" : last_value(words, {"-o", "--output-file"});
  if (has_any(words, {"-MD", "-MMD", "--generate-dependencies-with-compile"})) {
    const std::string named = last_value(words, {"-MF", "--dependency-output"});
    command.dependency_file =
        named.empty() ? fs::path(command.object).replace_extension(".d") : fs::path(named);
  }
  command.threads = is_cuda ? nvcc_threads(words, cores) : 1;
  return command;
}

bool CompileCommand::is_cacheable() const {
  const auto asks_this_machine = [](const std::string& word) {
    return word == "native" || contains(word, "=native");
  };
  return !object.empty() && std::ranges::none_of(arguments, asks_this_machine);
}

bool CompileCommand::is_whole_program() const {
  const bool links_later =
      has_any(arguments, {"-dc", "--device-c", "-dlto", "-lto", "--dlink-time-opt", "--lto", "-gen-opt-lto",
                          "--gen-opt-lto", "-ewp", "--extensible-whole-program"});
  return !makes_only_gpu_code(arguments) && !links_later &&
         last_value(arguments, {"-rdc", "--relocatable-device-code"}) != "true";
}

bool CompileCommand::is_for_torch_extension() const {
  return std::ranges::any_of(
      arguments, [](const std::string& word) { return word.starts_with("-DTORCH_EXTENSION_NAME="); });
}

Arguments CompileCommand::listing_headers(const fs::path& spare) const {
  Arguments words = arguments;
  std::ranges::replace(words, "-MMD", "-MD");
  std::ranges::replace(words, "--generate-dependencies-with-compile", "-MD");
  std::ranges::replace(words, "--dependency-output", "-MF");
  if (dependency_file.empty()) {
    words.emplace_back("-MD");
  }
  if (find_option(words, {"-MF"}).empty()) {
    words.insert(words.end(), {"-MF", dependency_file.empty() ? spare : dependency_file});
  }
  return words;
}

CompileCommand CompileCommand::with_one_thread() const {
  CompileCommand command = *this;
  if (is_cuda) {
    for (const auto [index, offset] : find_option(arguments, {"--threads", "-t"})) {
      command.arguments[index].replace(offset, std::string::npos, "1");
    }
  }
  command.threads = 1;
  return command;
}

}  // namespace wheelhouse
