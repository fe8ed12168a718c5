#include "host/cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <array>
#include <mutex>

#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/lease.hpp"
#include "os/sha256.hpp"

namespace wheelhouse {
namespace {

/// Where the entries of a kind are, and what their names start with.
struct Place {
  std::string_view kind;
  std::string_view folder;
  std::string_view prefix;
  /// What such an entry holds, for one that has no lock beside it, and no note of its use yet.
  std::string_view mark;
};

constexpr std::string_view kPrunedPrefix = ".wheelhouse-pruned-";

constexpr time_t kLongestUseSeconds = time_t{48} * 3600;

constexpr std::array kPlaces = {
    Place{"git", "git"},
    Place{"sources", "sdists", "", "lock"},
    Place{"sources", "requirements"},
    Place{"toolchains", "environments"},
    Place{"toolchains", "cuda"},
    Place{"toolchains", "conda"},
    Place{"toolchains", "", "uv-"},
    Place{"toolchains", "", "ccache-"},
    Place{"objects", "compiled", "", "history"},
    Place{"wheels", "installs"},
    // What a prune that was killed has left.
    Place{"objects", "", kPrunedPrefix, "."},
};

/// Its time is that of the last use, and each user holds a shared lock on it. It is never removed, as a
/// process may be about to lock it.
fs::path use_file(const fs::path& folder) {
  return user_cache_folder() / "uses" / folder.parent_path().filename() / folder.filename().concat(".use");
}

Descriptor open_use_file(const fs::path& folder) {
  make_folders(use_file(folder).parent_path());
  return Descriptor::open(use_file(folder), O_RDWR | O_CREAT);
}

/// The cache may have been given a folder that holds other things too.
bool is_entry(const fs::path& folder, const Place& place) {
  return folder.filename().native().starts_with(place.prefix) &&
         fs::is_directory(fs::symlink_status(folder)) &&
         (fs::exists(use_file(folder)) ||
          fs::exists(place.mark.empty() ? fs::path(folder).concat(".lock") : folder / place.mark));
}

uint64_t bytes_under(const fs::path& folder) {
  uint64_t bytes = 0;
  std::error_code gone;
  for (fs::recursive_directory_iterator entry(folder, gone); !gone && entry != fs::end(entry);
       entry.increment(gone)) {
    if (struct stat status{}; lstat(entry->path().c_str(), &status) == 0 && S_ISREG(status.st_mode)) {
      bytes += status.st_size / std::max<uint64_t>(status.st_nlink, 1);
    }
  }
  return bytes;
}

/// Another machine's lock may not show here, so there any recent use counts as one that goes on.
bool take_if_unused(const Descriptor& use, const fs::path& folder) {
  const bool is_locked = flock(use.number(), LOCK_EX | LOCK_NB) == 0;
  if (!is_locked && errno == EWOULDBLOCK) {
    return false;
  }
  struct stat status{};
  return (is_locked && !is_on_shared_file_system(use_file(folder))) ||
         (fstat(use.number(), &status) == 0 && time(nullptr) - status.st_mtime > kLongestUseSeconds);
}

CacheEntry examine(std::string_view kind, const fs::path& folder) {
  const Descriptor use(open(use_file(folder).c_str(), O_RDWR | O_CLOEXEC), folder);
  struct stat status{};
  stat((use.is_open() ? use_file(folder) : folder).c_str(), &status);
  const uint64_t bytes = bytes_under(folder);
  return {kind, folder, bytes, status.st_mtime, use.is_open() && !take_if_unused(use, folder)};
}

}  // namespace

void use_cache_entry(const fs::path& folder) {
  static std::mutex mutex;
  static std::map<fs::path, Descriptor> held;
  const std::scoped_lock lock(mutex);
  Descriptor& use = held[folder];
  if (!use.is_open()) {
    use = open_use_file(folder);
  }
  flock_if_supported(use, LOCK_SH, use_file(folder));
  futimens(use.number(), nullptr);
}

std::vector<CacheEntry> cache_entries() {
  std::vector<CacheEntry> entries;
  for (const Place& place : kPlaces) {
    const fs::path parent = user_cache_folder() / place.folder;
    for (const fs::path& folder : fs::is_directory(parent) ? list_folder(parent) : std::vector<fs::path>()) {
      if (is_entry(folder, place)) {
        entries.push_back(examine(place.kind, folder));
      }
    }
  }
  return entries;
}

bool remove_cache_entry(const CacheEntry& entry) {
  const bool has_use = fs::exists(use_file(entry.folder));
  const Descriptor use = open_use_file(entry.folder);
  if (!has_use) {
    // Making the note is no use of the entry.
    const std::array<timespec, 2> never{};
    futimens(use.number(), never.data());
  }
  if (!take_if_unused(use, entry.folder)) {
    return false;
  }
  // It leaves in one step, so that a kill cannot leave half a clone under its name.
  const fs::path leaving =
      user_cache_folder() / fmt::format("{}{:.16}", kPrunedPrefix, sha256_of(entry.folder.native()));
  remove_tree(leaving);
  if (fs::exists(entry.folder)) {
    move_file(entry.folder, leaving);
  }
  remove_tree(leaving);
  return true;
}

}  // namespace wheelhouse
