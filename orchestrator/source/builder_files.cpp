#include "source/builder_files.hpp"

#include <fnmatch.h>
#include <glob.h>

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
      const bool ends_value =
          contains(")}", line.substr(0, 1)) || line.starts_with("`/") || line.starts_with("`.");
      text.append(line.substr(0, 1)).append(ends_value ? "*" : "");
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
  const bool imports = words.contains("import") || words.contains("-m");
  for (const std::string& word : std::set(words)) {
    if (word.starts_with('-') && contains(word, "*/")) {
      words.insert(word.substr(word.find("*/")));
    } else if (imports) {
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

bool is_script(const fs::path& root, const fs::path& file, const fs::path& builder) {
  if (std::error_code unreadable; fs::file_size(root / file, unreadable) > kLargestScript) {
    return false;
  }
  const std::string text = read_file(root / file);
  return text.find('\0') == std::string::npos &&
         (has_script_suffix(file) || text.starts_with("#!") || is_within(file, builder.parent_path()));
}

}  // namespace

BuilderFiles::BuilderFiles(const Config& config, fs::path builder)
    : config_(config), builder_(std::move(builder)) {
  add(builder_);
  // A script may use a folder that is named only in a later one.
  for (size_t known_folders = 0; std::exchange(known_folders, folders_.size()) < folders_.size();) {
    for (size_t index = 0; index < texts_.size(); ++index) {  // NOLINT(modernize-loop-convert): it grows.
      for (const std::string& line : split(texts_[index].second, '\n')) {
        if (!trim(line).starts_with('#')) {
          std::ranges::for_each(named_in(line, texts_[index].first),
                                [&](const fs::path& file) { add(file); });
        }
      }
      add_called_functions();
    }
  }
  std::map<fs::path, std::vector<std::string>> parts;
  for (const auto& [file, text] : std::multiset(texts_.begin(), texts_.end())) {
    parts[file].push_back(text);
  }
  for (const auto& [file, functions] : uncalled_) {
    digests[file] = digest_of_parts(file, parts[file]);
  }
}

void BuilderFiles::add(const fs::path& file) {
  if (!files.insert(file).second || !is_script(config_.root, file, builder_)) {
    return;
  }
  std::string text = read_file(config_.root / file);
  if (file != builder_ && std::ranges::count(kSharedScripts, file.filename().native()) > 0) {
    SharedScript script(text);
    uncalled_[file] = std::move(script.functions);
    text = script.top_level;
  }
  texts_.emplace_back(file, std::move(text));
}

void BuilderFiles::add_called_functions() {
  for (auto& script : uncalled_) {
    std::erase_if(script.second, [&](const auto& function) {
      const bool is_called = std::ranges::any_of(words_, [&](const std::string& word) {
        return word == function.first ||
               (contains(word, "_*") && fnmatch(word.c_str(), function.first.c_str(), 0) == 0);
      });
      if (is_called) {
        texts_.emplace_back(script.first, function.second);
      }
      return is_called;
    });
  }
}

/// The files that one word may stand for, and the folders beside the script that it may.
std::vector<fs::path> BuilderFiles::places_of(std::string word, const fs::path& script) {
  const bool starts_in_variable = word.starts_with("*/");
  word.erase(0, starts_in_variable || word.starts_with("./") ? 2 : 0);
  const bool is_bare = !starts_in_variable && !contains(word, "/");
  if ((word.starts_with('/') && !has_script_suffix(word)) ||
      (is_bare && contains(word, "*") && !contains(word, "."))) {
    return {};
  }
  std::vector<fs::path> places;
  const std::set beside{script.parent_path(), builder_.parent_path()};
  std::set<fs::path> starts = beside;
  // A builder runs in a copy of the source, so a bare name such as setup.py is not looked for further away.
  if (!is_bare || word.ends_with(".sh")) {
    starts.insert(folders_.begin(), folders_.end());
  }
  for (const fs::path& start : starts) {
    for (const fs::path& match : matches_of(config_.root / start, word)) {
      const fs::path name = tidy_path(tidy_path(match).lexically_relative(config_.root));
      if (is_within(builder_, name) || is_one_of(name.begin()->native(), {"..", ".git", ".wheelhouse"})) {
        continue;
      }
      if (fs::is_directory(match) && !fs::is_symlink(match)) {
        folders_.insert(name);
      }
      if (!fs::is_directory(match) || beside.contains(start)) {
        places.push_back(name);
      }
    }
  }
  return places;
}

std::set<fs::path> BuilderFiles::named_in(std::string_view line, const fs::path& script) {
  std::set<fs::path> named;
  for (const std::string& word : words_of(line)) {
    words_.insert(word);
    for (const fs::path& name : places_of(word, script)) {
      const fs::path place = config_.root / name;
      if (has_script_suffix(name) && fs::is_regular_file(place)) {
        named.insert(name);
      } else if (fs::exists(place) &&
                 !IgnoreRules(config_.root, config_.root).ignores(place, fs::is_directory(place))) {
        named.merge(files_under(config_, name));
      }
    }
  }
  return named;
}

}  // namespace wheelhouse
