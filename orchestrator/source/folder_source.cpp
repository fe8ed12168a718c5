#include "source/folder_source.hpp"

#include <algorithm>
#include <map>

#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "source/ignore_rules.hpp"
#include "source/paths.hpp"

namespace wheelhouse {
namespace {

/// The values are part of the hash.
enum class FileKind : char { plain = 'f', executable = 'x', link = 'l' };

/// By name relative to the repository. As in git, an empty folder is nothing.
using Files = std::map<std::string, FileKind>;

class FileFinder {
 public:
  explicit FileFinder(const Config& config)
      : root_(fs::canonical(config.root)),
        config_file_(root_ / config.file.filename()),
        cache_folder_(tidy_path(fs::weakly_canonical(fs::absolute(user_cache_folder())))) {}

  Files find(const fs::path& name) {
    const fs::file_status status = fs::status(root_ / name);
    if (!fs::exists(status)) {
      throw Error("{} has no folder {}; correct `path` or `sources`, or give `url` for a git repository",
                  root_.string(), name.string());
    }
    if (fs::is_directory(status)) {
      const fs::path folder = fs::canonical(root_ / name);
      add_folder(folder, name, IgnoreRules(folder, root_));
    } else {
      add_file(name, status);
    }
    return std::exchange(files_, {});
  }

 private:
  // The fingerprint takes what matters from versions.yaml. Hashing all of it would rebuild a `path: .`
  // component for every change to another.
  bool is_own_file(const fs::path& path) const {
    return path.filename() == ".git" || path.filename() == ".wheelhouse" || path == config_file_ ||
           path == cache_folder_;
  }

  void add_folder(const fs::path& folder, const fs::path& name, const IgnoreRules& rules) {
    for (const fs::path& path : list_folder(folder)) {
      const fs::file_status status = fs::symlink_status(path);
      if (is_own_file(path) || rules.ignores(path, fs::is_directory(status))) {
        continue;
      }
      if (!fs::is_directory(status)) {
        add_file(name / path.filename(), status);
      } else if (std::error_code ignored; fs::exists(path / ".git", ignored)) {
        add_folder(path, name / path.filename(), IgnoreRules(path, root_));
      } else {
        add_folder(path, name / path.filename(), rules);
      }
    }
  }

  /// Passes over sockets and pipes, as git does.
  void add_file(const fs::path& name, const fs::file_status& status) {
    if (fs::is_symlink(status)) {
      files_[name] = FileKind::link;
    } else if (fs::is_regular_file(status)) {
      const bool executable = (status.permissions() & fs::perms::owner_exec) != fs::perms::none;
      files_[name] = executable ? FileKind::executable : FileKind::plain;
    }
  }

  fs::path root_;
  fs::path config_file_;
  fs::path cache_folder_;
  Files files_;
};

Files find_files(const Config& config, const std::vector<fs::path>& folders) {
  FileFinder finder(config);
  Files files;
  for (const fs::path& folder : folders) {
    Files found = finder.find(folder);
    if (found.empty()) {
      throw Error(
          "the folder {} is empty, or git ignores all of it; if it is a submodule, run "
          "`git submodule update --init`",
          folder.empty() ? "." : folder.string());
    }
    files.merge(found);
  }
  // One folder may be named through a link that another holds. Copying must never write through a link.
  for (const fs::path& folder : folders) {
    for (fs::path part = folder; !part.empty(); part = part.parent_path()) {
      if (fs::is_directory(config.root / part)) {
        files.erase(part);
      }
    }
  }
  return files;
}

/// The hash of a file's bytes or a link's target. If `copy` is not empty, those very bytes go there.
std::string hash_and_copy(const fs::path& path, FileKind kind, const fs::path& copy) {
  make_folders(copy.parent_path());
  if (kind == FileKind::link) {
    const fs::path target = fs::read_symlink(path);
    if (!copy.empty()) {
      fs::create_symlink(target, copy);
    }
    return sha256_of(target.native());
  }
  if (copy.empty()) {
    return sha256_of_file(path);
  }
  std::string hash = copy_and_hash(path, copy);
  fs::permissions(copy, static_cast<fs::perms>(kind == FileKind::executable ? 0755 : 0644));
  return hash;
}

std::string hash_and_copy_all(const fs::path& root, const Files& files, const fs::path& destination) {
  Sha256 hash;
  for (const auto& [name, kind] : files) {
    const std::string content =
        hash_and_copy(root / name, kind, destination.empty() ? "" : destination / name);
    hash.update(fmt::format("{} {} {}{}", static_cast<char>(kind), content, name, '\0'));
  }
  return hash.hex();
}

void warn_of_links_that_lead_out(const fs::path& root, const Files& files, const fs::path& destination) {
  const fs::path inside = fs::canonical(destination);
  for (const auto& [name, kind] : files) {
    std::error_code ignored;
    if (kind == FileKind::link && fs::exists(root / name, ignored) &&
        !is_within(fs::canonical(destination / name, ignored), inside)) {
      warn(
          "the link {} leads out of the component's files, so its target is neither hashed nor "
          "copied; make it relative and add the target to `sources`",
          name);
    }
  }
}

}  // namespace

std::vector<fs::path> source_folders(const Row& row) {
  std::vector<fs::path> folders{tidy_path(row.settings.path)};
  std::ranges::transform(row.component.sources, std::back_inserter(folders), tidy_path);
  return folders;
}

std::set<fs::path> files_under(const Config& config, const fs::path& path) {
  std::set<fs::path> files;
  for (const auto& [name, kind] : FileFinder(config).find(path)) {
    // Running a Python file leaves .pyc files beside it.
    if (fs::is_regular_file(config.root / name) && !name.ends_with(".pyc")) {
      files.emplace(name);
    }
  }
  return files;
}

std::string hash_folders(const Config& config, const std::vector<fs::path>& folders) {
  return hash_and_copy_all(config.root, find_files(config, folders), {});
}

std::string copy_folders(const Config& config, const std::vector<fs::path>& folders,
                         const fs::path& destination) {
  const Files files = find_files(config, folders);
  std::string hash = hash_and_copy_all(config.root, files, destination);
  warn_of_links_that_lead_out(config.root, files, destination);
  return hash;
}

}  // namespace wheelhouse
