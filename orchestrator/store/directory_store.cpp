#include "store/directory_store.hpp"

#include <algorithm>
#include <random>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "store/record.hpp"

namespace wheelhouse {
namespace {

// It is made before the first wheel, so it also tells a killed first publish from a plain folder of wheels.
constexpr const char* kLockFile = ".wheelhouse-store";
// Not the lock file itself, which SMB lets no second descriptor read.
constexpr const char* kTurnFile = ".wheelhouse-turn";

bool is_hidden(const fs::path& path) { return path.filename().native().starts_with('.'); }

Asset asset_at(const fs::path& file) {
  return {.name = file.filename(), .size = fs::file_size(file), .local_file = file};
}

std::vector<fs::path> release_folders(const fs::path& store) {
  if (!fs::exists(fs::symlink_status(store))) {
    return {};
  }
  std::vector<fs::path> folders = list_folder(store);
  std::erase_if(folders, [](const fs::path& path) {
    // A volume of its own has lost+found, which only root may read.
    return is_hidden(path) || path.filename() == "lost+found" || !fs::is_directory(path);
  });
  return folders;
}

void remove_partial_files(const fs::path& store) {
  for (const fs::path& folder : release_folders(store)) {
    for (const fs::path& file : list_folder(folder)) {
      if (AtomicFile::is_partial(file)) {
        remove_tree(file);
      }
    }
  }
}

}  // namespace

bool DirectoryStore::is_store(const fs::path& folder) {
  // A copy may have lost its hidden files.
  return fs::exists(folder / kLockFile) ||
         std::ranges::any_of(release_folders(folder), [](const fs::path& release) {
           return std::ranges::any_of(fs::directory_iterator(release), [](const fs::directory_entry& file) {
             return is_record_name(file.path().native());
           });
         });
}

std::string DirectoryStore::name() const { return display_path(folder_); }

void DirectoryStore::require_existing() {
  if (!fs::exists(folder_)) {
    throw Error("there is no store at {}; name it with --store, or publish something first", name());
  }
}

std::vector<StoredRelease> DirectoryStore::list_releases() {
  std::vector<StoredRelease> releases;
  for (const fs::path& folder : release_folders(folder_)) {
    StoredRelease& release = releases.emplace_back(StoredRelease{.tag = folder.filename()});
    for (const fs::path& file : list_folder(folder)) {
      std::error_code failure;
      if (const uint64_t size = fs::file_size(file, failure);
          !is_hidden(file) && failure != std::errc::is_a_directory) {
        // Asking again gives the error.
        release.assets.push_back(failure ? asset_at(file)
                                         : Asset{.name = file.filename(), .size = size, .local_file = file});
      }
    }
  }
  return releases;
}

void DirectoryStore::read(const Asset& asset, const ByteSink& sink) { stream_file(asset.local_file, sink); }

std::optional<FileLock> DirectoryStore::lock() {
  FileLock lock(folder_ / kLockFile, "the store " + name());
  was_left_alone_ = !mark_.empty() && read_file_if_present(folder_ / kTurnFile) == mark_;
  if (!was_left_alone_) {
    // With the lock held, whoever left these is dead.
    remove_partial_files(folder_);
  }
  std::random_device random;
  mark_ = fmt::format("{:08x}{:08x}\n", random(), random());
  write_file(folder_ / kTurnFile, mark_);
  return lock;
}

std::optional<Asset> DirectoryStore::add(const std::string& tag, const fs::path& file) {
  // Copied, never linked: nothing done to the original may reach a published file.
  const fs::path destination = folder_ / tag / file.filename();
  AtomicFile copy(destination);
  stream_file(file, [&](std::string_view piece) { copy.write(piece); });
  return copy.commit_if_absent() ? std::optional(asset_at(destination)) : std::nullopt;
}

}  // namespace wheelhouse
