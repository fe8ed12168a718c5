#include "source/patches.hpp"

#include <algorithm>

#include "config/find_builder.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/text.hpp"
#include "source/paths.hpp"

namespace wheelhouse {
namespace {

bool is_diff(const fs::path& file) {
  const std::string text = read_file(file);
  return file.extension() == ".patch" || file.extension() == ".diff" || text.starts_with("diff ") ||
         ((text.starts_with("--- ") || text.starts_with("From ") || text.starts_with("Index: ")) &&
          contains(text, "\n+++ "));
}

// The git program, because libgit2 reads no plain `diff -u` and finds no hunk that has moved by a line.
CapturedOutput git_apply(const fs::path& diff, const fs::path& folder,
                         std::vector<std::string> options = {}) {
  Process git{.arguments = {"git", "apply", "--whitespace=nowarn", diff}, .folder = folder};
  std::ranges::move(options, std::back_inserter(git.arguments));
  std::erase_if(git.environment, [](const auto& variable) { return variable.first.starts_with("GIT_"); });
  // If git found a repository above `folder`, it would skip the diff's files in silence.
  git.environment["GIT_DIR"] = "/dev/null";
  git.environment["GIT_CONFIG_GLOBAL"] = "/dev/null";
  git.environment["GIT_CONFIG_NOSYSTEM"] = "1";
  git.environment["LC_ALL"] = "C";
  return capture_output(git);
}

/// The folder from which more of the diff's names make sense; the component's if they are level.
fs::path folder_for(const fs::path& diff, const fs::path& top, const fs::path& subfolder) {
  if (subfolder.empty()) {
    return top;
  }
  int votes_for_top = 0;
  for (const std::string& line : split(git_apply(diff, top, {"--numstat", "-z"}).out, '\0')) {
    const fs::path name = split_once(split_once(line, "\t").second, "\t").second;
    if (!name.empty() && fs::exists(top / subfolder / name)) {
      --votes_for_top;
    } else if (!name.empty() && (fs::exists(top / name) || is_within(name, subfolder))) {
      ++votes_for_top;
    }
  }
  return votes_for_top > 0 ? top : top / subfolder;
}

/// Turns git's "<file>:<line>" into words that name the hunk.
std::string describe_hunk(const fs::path& diff, std::string_view place) {
  const std::string file(place.substr(0, place.rfind(':')));
  const std::string start(place.substr(place.rfind(':') + 1));
  const std::vector<std::string> lines = split(read_file(diff), '\n');
  bool in_file = false;
  int hunk = 0;
  for (size_t i = 1; i < lines.size(); ++i) {
    if (lines[i - 1].starts_with("--- ") && lines[i].starts_with("+++ ")) {
      const std::string_view name = trim(split_once(std::string_view(lines[i - 1]).substr(4), "\t").first);
      in_file = name == file || split_once(name, "/").second == file;
      hunk = 0;
    } else if (in_file && lines[i].starts_with("@@ -")) {
      ++hunk;
      if (split_words(lines[i], "@-, ").at(0) == start) {
        return fmt::format("hunk {} of {} (line {} of the patch) does not match the file near line {}", hunk,
                           file, i + 1, start);
      }
    }
  }
  return fmt::format("the hunk for line {} of {} does not match the file", start, file);
}

std::string describe_failure(const fs::path& diff, const std::string& git_errors) {
  std::vector<std::string> causes;
  for (const std::string& line : split_words(git_errors, "\n")) {
    const std::string_view cause = split_once(line, ": ").second;
    if (cause.starts_with("patch failed: ")) {
      causes.push_back(describe_hunk(diff, split_once(cause, ": ").second));
    } else if (!cause.empty() && !cause.ends_with("patch does not apply")) {
      causes.emplace_back(cause);
    }
  }
  return causes.empty() ? std::string(trim(git_errors)) : join(causes, "; ");
}

}  // namespace

std::vector<fs::path> diffs_to_apply(const Config& config, const Row& row) {
  const auto builder = find_builder(config.root, row.settings.builder);
  if (builder && !is_within(*builder, kBuilderFolder)) {
    return {};
  }
  std::vector<fs::path> diffs;
  for (const std::string& patch : row.settings.patches) {
    if (is_diff(config.root / patch)) {
      diffs.push_back(config.root / patch);
    }
  }
  return diffs;
}

void apply_diff(const fs::path& diff, const fs::path& top, const fs::path& subfolder) {
  if (!find_program("git")) {
    throw Error("applying {} needs the git program; install it", display_path(diff));
  }
  const fs::path folder = folder_for(diff, top, subfolder);
  const CapturedOutput result = git_apply(diff, folder);
  if (result.exit.succeeded()) {
    return;
  }
  std::string_view advice = "Make it again from this ref with `git diff`";
  if (git_apply(diff, folder, {"--check", "--reverse"}).exit.succeeded()) {
    advice = "The source has this change already, so take it out of `patches`";
  } else if (git_apply(diff, folder, {"--check", "--ignore-whitespace"}).exit.succeeded()) {
    advice = "Only white space differs: check the patch's line endings and tabs";
  }
  throw Error("the patch {} does not apply: {}. {}", display_path(diff), describe_failure(diff, result.err),
              advice)
      .see("the-patch-does-not-apply");
}

}  // namespace wheelhouse
