#include "source/git_address.hpp"

#include <map>

#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "source/libgit.hpp"
#include "source/paths.hpp"

namespace wheelhouse {
namespace {

std::string_view without_final_slashes(std::string_view url) {
  return url.substr(0, url.find_last_not_of('/') + 1);
}

/// As git has it: "host:path" is SSH unless a slash comes before the colon.
bool is_local_path(std::string_view url) { return url.find(':') >= url.find('/'); }

/// What a relative URL in the user's .gitmodules starts from.
std::string own_url(const fs::path& root) {
  const GitRepository repository = enclosing_repository(root);
  const std::string origin =
      repository.get() == nullptr ? "" : config_value(config_of(repository), "remote.origin.url");
  return origin.empty() ? root.string() : origin;
}

/// The rest of `path` after the first folder that is named like the repository or the component.
std::optional<fs::path> after_own_name(const fs::path& path, const Component& component) {
  fs::path start;
  for (const fs::path& part : path) {
    start /= part;
    const std::string name = to_lower(part.native());
    if (name == to_lower(repository_name(component.url)) || name == to_lower(component.name)) {
      return tidy_path(path.lexically_relative(start));
    }
  }
  return std::nullopt;
}

/// Every row asks, so the file is parsed again only when its text differs.
const std::map<fs::path, Submodule>& submodules_by_path(const fs::path& root) {
  thread_local std::string parsed_text;
  thread_local std::map<fs::path, Submodule> by_path;
  const fs::path file = root / ".gitmodules";
  if (std::string text = fs::is_regular_file(file) ? read_file(file) : ""; text != parsed_text) {
    const std::vector<Submodule> submodules = read_submodules(root);
    by_path.clear();
    for (const Submodule& submodule : submodules) {
      by_path.emplace(submodule.path, submodule);
    }
    parsed_text = std::move(text);
  }
  return by_path;
}

}  // namespace

std::vector<Submodule> read_submodules(const fs::path& folder) {
  const fs::path file = folder / ".gitmodules";
  if (!fs::is_regular_file(file)) {
    return {};
  }
  start_libgit();
  const std::string action = "read " + display_path(file);
  GitConfig config;
  check_git(git_config_open_ondisk(config.out(), file.c_str()), action);
  GitHandle<git_config_iterator, git_config_iterator_free> entries;
  check_git(git_config_iterator_glob_new(entries.out(), config.get(), R"(^submodule\..+\.path$)"), action);

  std::vector<Submodule> submodules;
  for (git_config_entry* entry = nullptr; git_config_next(&entry, entries.get()) == 0;) {
    const std::string key = entry->name;
    const std::string section = key.substr(0, key.rfind('.'));
    submodules.push_back({.name = std::string(split_once(section, ".").second),
                          .path = tidy_path(config_value(config, key)),
                          .url = config_value(config, section + ".url"),
                          .skipped = config_value(config, section + ".update") == "none"});
  }
  std::erase_if(submodules, [](const Submodule& submodule) { return submodule.path.empty(); });
  return submodules;
}

std::string submodule_url(const std::string& parent_url, std::string_view url) {
  if (!url.starts_with("./") && !url.starts_with("../")) {
    return std::string(url);
  }
  const std::string written(url);
  const size_t host_start = contains(parent_url, "://") ? parent_url.find("://") + 3 : 0;
  std::string base(without_final_slashes(parent_url));
  char separator = '/';
  for (; url.starts_with("./") || url.starts_with("../"); url.remove_prefix(url.find('/') + 1)) {
    if (url.starts_with("./")) {
      continue;
    }
    const size_t cut = base.find_last_of(host_start == 0 ? "/:" : "/");
    if (cut == std::string::npos || cut < host_start) {
      throw Error("the submodule URL {} climbs above {}; write it in full in .gitmodules", written,
                  without_credentials(parent_url));
    }
    separator = base[cut];
    base.resize(cut);
  }
  return fmt::format("{}{}{}", base, separator, url);
}

std::string repository_name(std::string_view url) {
  if (url = without_final_slashes(url); url.ends_with(".git")) {
    url = without_final_slashes(url.substr(0, url.size() - 4));
  }
  return std::string(url.substr(url.find_last_of("/:") + 1));
}

bool could_be_commit(std::string_view ref) {
  return ref.size() >= 4 && ref.size() <= 40 &&
         ref.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

bool is_full_commit(std::string_view ref) { return ref.size() == 40 && could_be_commit(ref); }

std::optional<Submodule> submodule_of(const Config& config, const Row& row) {
  const std::map<fs::path, Submodule>& submodules = submodules_by_path(config.root);
  fs::path start;
  for (const fs::path& part : tidy_path(row.settings.path)) {
    if (const auto found = submodules.find(start /= part); found != submodules.end()) {
      return found->second;
    }
  }
  return std::nullopt;
}

std::string remote_url(const Config& config, const Row& row) {
  std::string url = row.component.url;
  if (const auto submodule = submodule_of(config, row); submodule && url.empty()) {
    url = submodule_url(own_url(config.root), submodule->url);
  }
  if (url.empty()) {
    throw Error(".gitmodules gives no url for {}; add one there or to the component", row.settings.path);
  }
  return is_local_path(url) ? tidy_path(config.root / url).string() : url;
}

fs::path inner_folder(const Config& config, const Row& row, const fs::path& checkout) {
  fs::path path = tidy_path(row.settings.path);
  if (const auto submodule = submodule_of(config, row)) {
    return tidy_path(path.lexically_relative(submodule->path));
  }
  // This comes first because a project often has a folder of its own name, which is not where it is built.
  if (const auto rest = after_own_name(path, row.component)) {
    return *rest;
  }
  if (fs::is_directory(checkout / path)) {
    return path;
  }
  note("the repository of {} has no folder {}, so {} is taken for its top", row.component.name, path.string(),
       path.begin()->string());
  return tidy_path(path.lexically_relative(*path.begin()));
}

}  // namespace wheelhouse
