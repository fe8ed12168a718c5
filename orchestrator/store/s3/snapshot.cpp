#include "store/s3/snapshot.hpp"

#include <zstd.h>

#include <nlohmann/json.hpp>

#include "os/console.hpp"
#include "os/parallel.hpp"
#include "os/text.hpp"
#include "store/yank.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kKey = ".wheelhouse-records.json.zst";
constexpr const char* kCountHeader = "x-amz-meta-count";
/// This many are read one by one before the snapshot is, and it may lack as many.
constexpr size_t kFew = 20;
constexpr uint64_t kLargestSnapshot = uint64_t{1} << 30;

bool is_kept(const Asset& asset) { return is_record_name(asset.name) || YankNote::from_name(asset.name); }

std::string entry_name(const Asset& asset) { return asset.key + " " + asset.etag; }

std::string packed(std::string_view text) {
  const std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(context.get(), ZSTD_c_checksumFlag, 1);
  std::string bytes(ZSTD_compressBound(text.size()), '\0');
  bytes.resize(ZSTD_compress2(context.get(), bytes.data(), bytes.size(), text.data(), text.size()));
  return bytes;
}

/// Empty if the bytes are damaged.
std::string unpacked(std::string_view bytes) {
  const uint64_t size = ZSTD_getFrameContentSize(bytes.data(), bytes.size());
  std::string text(size > kLargestSnapshot ? 0 : size, '\0');
  return ZSTD_decompress(text.data(), text.size(), bytes.data(), bytes.size()) == size ? text : "";
}

}  // namespace

void RecordSnapshot::load() {
  if (const std::optional<std::string> bytes = bucket_.get(kKey)) {
    try {
      nlohmann::json::parse(unpacked(*bytes)).get_to(texts_);
    } catch (const nlohmann::json::exception&) {
      warn(
          "{} is damaged, so each record is read on its own; delete it, and the next publish writes it again",
          bucket_.name(kKey));
    }
  }
}

std::optional<std::string> RecordSnapshot::find(const Asset& asset) {
  if (!is_kept(asset)) {
    return std::nullopt;
  }
  const std::scoped_lock lock(mutex_);
  if (++lookups_ == kFew) {
    load();
  }
  const auto found = texts_.find(entry_name(asset));
  return found == texts_.end() ? std::nullopt : std::optional(found->second);
}

void RecordSnapshot::renew(Store& store, const std::vector<StoredRelease>& releases) {
  std::vector<const Asset*> assets;
  for (const StoredRelease& release : releases) {
    for (const Asset& asset : release.assets) {
      if (is_kept(asset)) {
        assets.push_back(&asset);
      }
    }
  }
  const auto count_there = [&] {
    return parse_unsigned(bucket_.send({.method = "HEAD", .key = kKey}).header(kCountHeader)).value_or(0);
  };
  if (assets.size() < kFew || assets.size() - kFew < count_there()) {
    return;
  }
  std::vector<std::string> texts(assets.size());
  parallel_for(assets.size(), [&](size_t index) { texts[index] = store.read_text(*assets[index]); });
  nlohmann::json entries;
  for (size_t index = 0; index < assets.size(); ++index) {
    entries[entry_name(*assets[index])] = std::move(texts[index]);
  }
  bucket_.put(kKey, packed(entries.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace)),
              {{kCountHeader, std::to_string(assets.size())}});
}

}  // namespace wheelhouse
