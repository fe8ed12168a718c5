#pragma once

#include "store/store.hpp"

namespace wheelhouse {

/// A folder laid out as <tag>/<file>. One that does not exist yet is empty.
class DirectoryStore : public Store {
 public:
  explicit DirectoryStore(const fs::path& folder) : folder_(fs::absolute(folder)) {}

  /// Whether anything was ever published to this folder, or began to be. If not, it is just a folder.
  static bool is_store(const fs::path& folder);

  std::string name() const override;
  void require_existing() override;
  std::vector<StoredRelease> list_releases() override;
  void read(const Asset& asset, const ByteSink& sink) override;
  bool reads_in_parallel() const override { return true; }
  std::optional<FileLock> lock() override;
  bool was_left_alone() const override { return was_left_alone_; }
  std::optional<Asset> add(const std::string& tag, const fs::path& file) override;

 private:
  fs::path folder_;
  /// What this object last wrote beside the lock. Every holder writes something new.
  std::string mark_;
  bool was_left_alone_ = false;
};

}  // namespace wheelhouse
