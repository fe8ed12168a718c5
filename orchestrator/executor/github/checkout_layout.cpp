#include "executor/github/checkout_layout.hpp"

#include "config/find_builder.hpp"
#include "os/text.hpp"
#include "source/builder_files.hpp"
#include "source/folder_source.hpp"
#include "source/git_address.hpp"
#include "source/paths.hpp"
#include "source/source.hpp"

namespace wheelhouse {
namespace {

fs::path repository_top(const fs::path& start) {
  for (fs::path folder = start; folder != folder.root_path(); folder = folder.parent_path()) {
    if (std::error_code unreadable; fs::exists(folder / ".git", unreadable)) {
      return folder;
    }
  }
  return start;
}

std::vector<fs::path> files_behind(const Config& config, const Row& row) {
  const auto builder = find_builder(config.root, row.settings.builder);
  std::vector<fs::path> files{builder.value_or(fs::path(kBuilderFolder) / (row.settings.builder + ".sh"))};
  std::ranges::copy(BuilderFiles(config, files.front()).files, std::back_inserter(files));
  files.insert(files.end(), row.settings.patches.begin(), row.settings.patches.end());
  if (submodule_of(config, row)) {
    files.emplace_back(".gitmodules");
  }
  return files;
}

}  // namespace

CheckoutLayout::CheckoutLayout(const Config& config) : config_(config), top_(repository_top(config.root)) {}

std::string CheckoutLayout::from_top(const fs::path& path) const {
  return tidy_path(tidy_path(config_.root / path).lexically_relative(top_)).string();
}

bool CheckoutLayout::holds_program() const {
  return fs::exists(top_ / "dev") && fs::exists(top_ / "orchestrator/cli");
}

std::set<std::string> CheckoutLayout::watched_paths(const std::vector<Row>& rows) const {
  std::set<std::string> patterns = {from_top(config_.file)};
  std::set<std::pair<std::string, CpuArch>> seen;
  for (const Row& row : rows) {
    // Settings differ only by arch.
    if (!seen.emplace(row.component.name, row.target.arch).second) {
      continue;
    }
    for (const fs::path& file : files_behind(config_, row)) {
      patterns.insert(literal_pattern(from_top(file)));
      // An edit through a link changes only the file that it leads to.
      if (const fs::path link = config_.root / file; fs::is_symlink(link)) {
        patterns.insert(literal_pattern(from_top(link.parent_path() / fs::read_symlink(link))));
      }
    }
    std::vector<fs::path> folders(row.settings.inputs.begin(), row.settings.inputs.end());
    if (source_kind(config_, row) == SourceKind::folder) {
      std::ranges::copy(source_folders(row), std::back_inserter(folders));
    }
    for (const fs::path& folder : folders) {
      const fs::path pattern = literal_pattern(from_top(folder));
      patterns.insert((fs::is_regular_file(config_.root / folder) ? pattern : pattern / "**").string());
    }
  }
  return patterns;
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const char c : text) {
    pattern += contains("*?+[]!", {&c, 1}) ? std::string{'\\', c} : std::string{c};
  }
  return pattern;
}

}  // namespace wheelhouse
