#include "store/s3/s3_store.hpp"

#include "os/console.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "store/s3/upload.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kMarkKey = ".wheelhouse-store";

}  // namespace

void S3Store::require_existing() {
  if (!bucket_.get(kMarkKey) && list_releases().empty()) {
    throw Error("there is no store at {}; name it with --store, or publish something first", name());
  }
}

Asset S3Store::asset_of(const std::string& key, const BucketObject& object) const {
  const auto known = uploaded_.find({key, object.etag});
  return {.name = std::string(split_once(key, "/").second),
          .size = object.size,
          .sha256 = known == uploaded_.end() ? "" : known->second,
          .key = key,
          .etag = object.etag};
}

std::vector<StoredRelease> S3Store::list_releases() {
  std::map<std::string, StoredRelease> releases;
  for (const auto& [key, object] : bucket_.list()) {
    if (const auto [tag, file] = split_once(key, "/"); !tag.empty() && !file.empty() &&
                                                       !tag.starts_with('.') && !file.starts_with('.') &&
                                                       !contains(file, "/")) {
      StoredRelease& release = releases[std::string(tag)];
      release.tag = tag;
      release.assets.push_back(asset_of(key, object));
    }
  }
  return collect(releases, [](auto& entry) { return entry.second; });
}

void S3Store::read(const Asset& asset, const ByteSink& sink) {
  if (const std::optional<std::string> text = snapshot_.find(asset)) {
    sink(*text);
  } else {
    bucket_.read(asset.key, {asset.size, asset.etag}, sink);
  }
}

std::optional<Asset> S3Store::add(const std::string& tag, const fs::path& file) {
  if (!is_tested_) {
    require_conditional_writes(bucket_, kMarkKey);
    is_tested_ = true;
  }
  const std::string key = fmt::format("{}/{}", tag, file.filename().string());
  const std::optional<std::string> etag = upload_file(bucket_, key, file, {{"If-None-Match", "*"}});
  if (!etag) {
    return std::nullopt;
  }
  uploaded_[{key, *etag}] = sha256_of_file(file);
  return asset_of(key, {fs::file_size(file), *etag});
}

void S3Store::finish_adding() {
  try {
    if (is_tested_) {
      snapshot_.renew(*this, list_releases());
    }
  } catch (const Error& error) {
    warn("{}. Everything is published; a machine with an empty cache only makes more requests", error.what());
  }
}

}  // namespace wheelhouse
