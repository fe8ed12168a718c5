#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/file_lock.hpp"
#include "store/record.hpp"

namespace wheelhouse {

/// A whole file in a release.
struct Asset {
  std::string name;
  uint64_t size = 0;
  /// Empty if the store does not know it.
  std::string sha256;

  /// A store sets one of these: a file on this machine, an address that anyone can download from, or the key
  /// of an object that only the store can read.
  fs::path local_file;
  std::string url;
  std::string key;
  /// For a file that is not local, one of these two changes with its bytes.
  uint64_t id = 0;
  std::string etag;
  std::string upload_time;
};

/// What people see of a release.
struct ReleaseHeading {
  std::string tag;
  std::string title;
  std::string notes;
};

struct StoredRelease {
  std::string tag;
  std::string title;
  std::string notes;
  /// Someone else made it, and wheelhouse has not adopted it: its wheels need have no records.
  bool is_foreign = false;
  /// Sorted by name.
  std::vector<Asset> assets;

  /// Null if there is none.
  const Asset* find(std::string_view name) const;
};

/// Named files in tagged releases. Nothing in a store is ever changed or removed.
class Store {
 public:
  virtual ~Store() = default;

  /// For messages.
  virtual std::string name() const = 0;

  /// An Error for a store that nothing was ever published to, where `list_releases` would call it empty.
  virtual void require_existing() {}
  /// Sorted by tag. A store that cannot be read is an Error, never empty.
  virtual std::vector<StoredRelease> list_releases() = 0;
  virtual void read(const Asset& asset, const ByteSink& sink) = 0;

  /// Makes publishers take turns, where the store can. They are safe without it, but waste build tags.
  virtual std::optional<FileLock> lock() = 0;
  /// With the lock held: whether it is certain that nobody else has had it since this object last did.
  virtual bool was_left_alone() const { return false; }
  /// An Error if the store's limits keep one row's wheels out of that release.
  virtual void require_room(const std::string& /*tag*/, const std::vector<fs::path>& /*wheels*/) {}
  /// Creates the release or brings its heading up to date, where releases have one. It is then not foreign.
  virtual void prepare_release(const ReleaseHeading& /*heading*/) {}
  /// Adds `file` under its own name, whole or not at all. Nothing if the release has that name already.
  [[nodiscard]] virtual std::optional<Asset> add(const std::string& tag, const fs::path& file) = 0;
  /// To be called after the last `add`. It makes what was added quick and certain for other processes to
  /// find.
  virtual void finish_adding() {}
  /// Whether several threads may call `read` at once.
  virtual bool reads_in_parallel() const { return false; }

  /// Describes the wheels of a foreign release as records, which are not stored until they are adopted. It
  /// gives nothing for a release that only holds copies, and is to be ignored.
  std::function<std::optional<std::vector<Record>>(Store&, const StoredRelease&)> importer;

  void download(const Asset& asset, const fs::path& destination);

  // What these two had to download is kept in the user's cache.

  std::string read_text(const Asset& asset);
  /// Reads the file only if the store does not know.
  std::string sha256(const Asset& asset);
};

}  // namespace wheelhouse
