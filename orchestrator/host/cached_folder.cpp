#include "host/cached_folder.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "host/cache.hpp"
#include "host/offline.hpp"
#include "os/atomic_file.hpp"
#include "os/console.hpp"
#include "os/file_lock.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// A digest of every file's name, size and time, which is far quicker than reading gigabytes of torch.
std::string seal_of(const fs::path& folder) {
  std::vector<std::string> files;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != fs::end(entry); ++entry) {
    const std::string& path = entry->path().native();
    struct stat status{};
    if (path.ends_with("/__pycache__")) {
      entry.disable_recursion_pending();
    } else if (lstat(path.c_str(), &status) == 0 && !S_ISDIR(status.st_mode)) {
      files.push_back(fmt::format("{} {} {}", path, status.st_size, status.st_mtime));
    }
  }
  std::ranges::sort(files);
  return sha256_of(join(files, "\n"));
}

bool is_sealed(const fs::path& folder, const fs::path& seal_file) {
  try {
    return read_file_if_present(seal_file) == seal_of(folder);
  } catch (const fs::filesystem_error&) {
    // It is absent, or another process is making it again.
    return false;
  }
}

}  // namespace

void ensure_cached_folder(const fs::path& folder, std::string_view subject,
                          const std::function<void(FolderState)>& make) {
  use_cache_entry(folder);
  const fs::path seal_file = folder.string() + ".seal";
  // A cluster's jobs only read it, and would otherwise queue up to walk through torch's files.
  if (is_offline() && is_sealed(folder, seal_file)) {
    return;
  }
  const FileLock lock(folder.string() + ".lock", subject);
  const auto seal = fs::exists(folder) ? read_file_if_present(seal_file) : std::nullopt;
  if (seal && *seal == seal_of(folder)) {
    return;
  }
  if (is_offline()) {
    throw_not_fetched(seal ? fmt::format("an unchanged copy of {}", subject) : subject);
  }
  if (seal) {
    warn("something changed {} in {}; making it again", subject, folder.string());
  }
  remove_tree(seal_file);
  remove_tree(folder);
  make_folders(folder);
  try {
    make(seal ? FolderState::altered : FolderState::missing);
  } catch (const Error&) {
    // It may be what has filled the disk.
    remove_tree(folder);
    throw;
  }
  write_file_atomically(seal_file, seal_of(folder));
}

}  // namespace wheelhouse
