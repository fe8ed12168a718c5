#include "index/wheel_folder.hpp"

#include <dirent.h>
#include <sys/stat.h>

#include <cerrno>
#include <memory>
#include <set>

#include "index/layout.hpp"
#include "os/files.hpp"

namespace wheelhouse {
namespace {

/// It uses readdir, as std::filesystem takes longer to split each path than the kernel does to list it.
class WheelSearch {
 public:
  /// False if it is no folder, or is one that was already visited, as through a loop of links.
  bool visit(const std::string& folder) {
    struct stat status{};
    return stat(folder.c_str(), &status) == 0 && S_ISDIR(status.st_mode) &&
           visited_.emplace(status.st_dev, status.st_ino).second;
  }

  void search(const std::string& folder) {
    const bool is_site = fs::exists(fs::path(folder) / kWorkFolder);
    for (const std::string& name : add_wheels_and_list_others(folder)) {
      const std::string path = fmt::format("{}/{}", folder, name);
      if ((!is_site || name != kFilesFolder) && visit(path)) {
        search(path);
      }
    }
  }

  std::vector<std::string> take_wheels() { return std::move(wheels_); }

 private:
  /// Returns the names that may be folders.
  std::set<std::string> add_wheels_and_list_others(const std::string& folder) {
    const std::unique_ptr<DIR, int (*)(DIR*)> entries(opendir(folder.c_str()), closedir);
    if (!entries) {
      throw_errno("read the folder", folder);
    }
    std::set<std::string> others;
    const auto next = [&] {
      errno = 0;
      return readdir(entries.get());
    };
    while (const dirent* entry = next()) {
      const std::string_view name = entry->d_name;
      if (name.starts_with('.')) {
        continue;
      }
      if (name.ends_with(".whl") && entry->d_type != DT_DIR) {
        wheels_.push_back(fmt::format("{}/{}", folder, name));
      } else if (entry->d_type != DT_REG) {
        others.emplace(name);
      }
    }
    if (errno != 0) {
      throw_errno("read the folder", folder);
    }
    return others;
  }

  std::set<std::pair<dev_t, ino_t>> visited_;
  std::vector<std::string> wheels_;
};

}  // namespace

std::vector<std::string> find_wheels(const fs::path& folder, const fs::path& site) {
  std::error_code absent;
  if (!fs::is_directory(folder, absent)) {
    throw Error("{} is not a folder; name one that holds wheels with --store", display_path(folder));
  }
  const bool is_new_site = !fs::exists(site / kWorkFolder, absent);
  const fs::path files = site / kFilesFolder;
  if (fs::equivalent(folder, files, absent) ||
      (is_new_site && fs::equivalent(folder, site, absent) && fs::exists(files, absent))) {
    throw Error("{} is where the site would keep its own copies; choose another --out", display_path(files));
  }
  WheelSearch search;
  search.visit(folder);
  search.visit(site);
  search.search((folder / "").parent_path());
  return search.take_wheels();
}

}  // namespace wheelhouse
