#pragma once

#include "store/s3/snapshot.hpp"

namespace wheelhouse {

/// A store in an S3 bucket, laid out like a folder. Conditional writes take the place of a lock.
class S3Store : public Store {
 public:
  /// `place` is BUCKET/PREFIX.
  explicit S3Store(std::string_view place) : bucket_(place), snapshot_(bucket_) {}

  std::string name() const override { return bucket_.name(); }
  void require_existing() override;
  std::vector<StoredRelease> list_releases() override;
  void read(const Asset& asset, const ByteSink& sink) override;
  bool reads_in_parallel() const override { return true; }
  std::optional<FileLock> lock() override { return std::nullopt; }
  std::optional<Asset> add(const std::string& tag, const fs::path& file) override;
  void finish_adding() override;

 private:
  Asset asset_of(const std::string& key, const BucketObject& object) const;

  Bucket bucket_;
  RecordSnapshot snapshot_;
  bool is_tested_ = false;
  /// The sha256 of what this process uploaded, by key and ETag.
  std::map<std::pair<std::string, std::string>, std::string> uploaded_;
};

}  // namespace wheelhouse
