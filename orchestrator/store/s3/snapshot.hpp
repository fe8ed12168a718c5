#pragma once

#include "store/s3/bucket.hpp"
#include "store/store.hpp"

namespace wheelhouse {

/// A copy of a store's records and yank notes in one object, which spares a machine with an empty cache a
/// request for each. An entry counts only while its original has the same ETag, so the copy may be old, lost,
/// or overwritten by a rival's.
class RecordSnapshot {
 public:
  explicit RecordSnapshot(Bucket& bucket) : bucket_(bucket) {}

  /// Nothing for the first few, which are cheaper to read on their own. Any thread may call this.
  std::optional<std::string> find(const Asset& asset);
  /// Writes it anew if it has fallen behind these releases.
  void renew(Store& store, const std::vector<StoredRelease>& releases);

 private:
  void load();

  Bucket& bucket_;
  std::mutex mutex_;
  size_t lookups_ = 0;
  /// By key and ETag.
  std::map<std::string, std::string> texts_;
};

}  // namespace wheelhouse
