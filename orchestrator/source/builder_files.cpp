#include "source/builder_files.hpp"

#include <fnmatch.h>
#include <glob.h>

#include <deque>

#include "os/files.hpp"
#include "os/text.hpp"
#include "source/folder_source.hpp"
#include "source/ignore_rules.hpp"
#include "source/paths.hpp"
#include "source/shared_script.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kSeparators = "\t\r;&|<>()[]{}=,:%#`\\";
constexpr uintmax_t kLargestScript = 1 << 20;

/// Where the word that starts at `at` ends, with any `$(...)` in it.
size_t end_of_word(std::string_view line, size_t at) {
  for (int depth = 0; at < line.size() && (depth > 0 || !contains(" ;)", line.substr(at, 1))); ++at) {
    depth += static_cast<int>(line[at] == '(') - static_cast<int>(line[at] == ')');
  }
  return at;
}

/// The line with a `*` for each value that only a shell knows, and without the files that `>` writes.
std::string with_wildcards(std::string_view line) {
  std::string text;
  while (!line.empty()) {
    const size_t start = line.starts_with("${") ? 2 : 1;
    const size_t end = std::find_if_not(line.begin() + start, line.end(),
                                        [](char c) { return is_alphanumeric(c) || c == '_'; }) -
                       line.begin();
    if (line.starts_with('$') && end > start && (start == 1 || line.substr(end).starts_with('}'))) {
      text += '*';
      line.remove_prefix(end + start - 1);
    } else if (line.starts_with('>')) {
      text += ' ';
      line.remove_prefix(end_of_word(line, std::min(line.find_first_not_of("> "), line.size())));
    } else {
      text.append(line.substr(0, 1)).append(contains(")}`", line.substr(0, 1)) ? "*" : "");
      line.remove_prefix(1);
    }
  }
  return text;
}

/// Each may be a glob. Text between quotes also counts as one word, as a name may have spaces.
std::set<std::string> words_of(std::string_view line) {
  const std::string text = with_wildcards(line);
  const std::string unquoted = join(split_words(text, "\"'"), "");
  std::set<std::string> words;
  std::ranges::move(split_words(unquoted, fmt::format("{} ", kSeparators)),
                    std::inserter(words, words.end()));
  std::ranges::move(split_words(text, fmt::format("{}\"'", kSeparators)), std::inserter(words, words.end()));
  if (words.contains("*/*") && (words.contains("source") || words.contains("."))) {
    words.emplace("*/*.sh");
  }
  if (words.contains("import") || words.contains("-m")) {
    for (const std::string& word : std::set(words)) {
      words.insert({split(word, '.').front(), split(word, '.').front() + ".py"});
    }
  }
  std::erase_if(words, [](const std::string& word) { return std::ranges::none_of(word, is_alphanumeric); });
  return words;
}

std::vector<fs::path> matches_of(const fs::path& folder, const std::string& pattern) {
  if (std::error_code unreadable; !contains(pattern, "*")) {
    return fs::exists(folder / pattern, unreadable) ? std::vector{folder / pattern} : std::vector<fs::path>();
  }
  // Only stars are meant as a pattern.
  const std::string escaped = replace_all((folder / pattern).string(), "[", "\\[");
  glob_t found{};
  glob(escaped.c_str(), 0, nullptr, &found);
  std::vector<fs::path> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

bool has_script_suffix(const fs::path& file) {
  return is_one_of(file.extension().native(), {".sh", ".bash", ".py"});
}

/// The files and folders that one word may stand for.
std::vector<fs::path> places_of(std::string word, const fs::path& root, const std::set<fs::path>& folders) {
  const bool starts_in_variable = word.starts_with("*/");
  word.erase(0, starts_in_variable || word.starts_with("./") ? 2 : 0);
  // A builder runs in a copy of the source, so a bare name such as setup.py is never one at the root.
  const bool may_start_at_root = starts_in_variable || contains(word, "/");
  if ((word.starts_with('/') && !has_script_suffix(word)) ||
      (!may_start_at_root && contains(word, "*") && !contains(word, "."))) {
    return {};
  }
  std::vector<fs::path> places = may_start_at_root ? matches_of(root, word) : std::vector<fs::path>();
  std::erase_if(places, [](const fs::path& place) { return fs::is_directory(place); });
  for (const fs::path& folder : folders) {
    std::ranges::move(matches_of(root / folder, word), std::back_inserter(places));
  }
  return places;
}

bool is_script(const fs::path& root, const fs::path& file, const fs::path& builder) {
  if (std::error_code unreadable; fs::file_size(root / file, unreadable) > kLargestScript) {
    return false;
  }
  const std::string text = read_file(root / file);
  return text.find('\0') == std::string::npos &&
         (has_script_suffix(file) || text.starts_with("#!") || is_within(file, builder.parent_path()));
}

/// Reads the scripts behind one builder. The functions of a shared script are read once a word names them.
class Search {
 public:
  Search(const Config& config, fs::path builder) : config_(config), builder_(std::move(builder)) {
    add(builder_);
    while (!unread_.empty()) {
      const auto [file, text] = std::move(unread_.front());
      unread_.pop_front();
      read(file, text);
      add_called_functions();
    }
  }

  std::set<fs::path> files;
  std::map<fs::path, std::vector<std::string>> used_parts;

 private:
  void add(const fs::path& file) {
    if (!files.insert(file).second || !is_script(config_.root, file, builder_)) {
      return;
    }
    std::string text = read_file(config_.root / file);
    if (file != builder_ && std::ranges::count(kSharedScripts, file.filename().native()) > 0) {
      SharedScript script(text);
      uncalled_[file] = std::move(script.functions);
      text = used_parts[file].emplace_back(script.top_level);
    }
    unread_.emplace_back(file, std::move(text));
  }

  void read(const fs::path& file, std::string_view text) {
    for (const std::string& line : split(text, '\n')) {
      if (!trim(line).starts_with('#')) {
        words_.merge(words_of(line));
        for (const fs::path& named : files_named_in(config_, line, file, builder_)) {
          add(named);
        }
      }
    }
  }

  void add_called_functions() {
    for (auto& script : uncalled_) {
      std::erase_if(script.second, [&](const auto& function) {
        const bool is_called = std::ranges::any_of(words_, [&](const std::string& word) {
          return word == function.first ||
                 (contains(word, "_*") && fnmatch(word.c_str(), function.first.c_str(), 0) == 0);
        });
        if (is_called) {
          unread_.emplace_back(script.first, used_parts[script.first].emplace_back(function.second));
        }
        return is_called;
      });
    }
  }

  const Config& config_;
  fs::path builder_;
  std::deque<std::pair<fs::path, std::string>> unread_;
  std::set<std::string> words_;
  std::map<fs::path, std::map<std::string, std::string>> uncalled_;
};

}  // namespace

BuilderFiles::BuilderFiles(const Config& config, const fs::path& script) {
  Search search(config, script);
  files = std::move(search.files);
  for (auto& [file, parts] : search.used_parts) {
    std::ranges::sort(parts);
    digests[file] = digest_of_parts(file, parts);
  }
}

std::set<fs::path> files_named_in(const Config& config, std::string_view line, const fs::path& script,
                                  const fs::path& builder) {
  std::set<fs::path> files;
  for (const std::string& word : words_of(line)) {
    for (const fs::path& place :
         places_of(word, config.root, {script.parent_path(), builder.parent_path()})) {
      const fs::path name = tidy_path(tidy_path(place).lexically_relative(config.root));
      if (is_within(builder, name) || is_one_of(name.begin()->native(), {"..", ".git", ".wheelhouse"})) {
        continue;
      }
      if (has_script_suffix(name) && fs::is_regular_file(place)) {
        files.insert(name);
      } else if (!IgnoreRules(config.root, config.root)
                      .ignores(config.root / name, fs::is_directory(place))) {
        files.merge(files_under(config, name));
      }
    }
  }
  return files;
}

}  // namespace wheelhouse
