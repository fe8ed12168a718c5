#include "store/store.hpp"

#include <algorithm>

#include "os/atomic_file.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kHashLength = 64;
constexpr uint64_t kLargestText = uint64_t{64} << 20;

/// The asset's id or ETag changes with its bytes, so an entry is never stale. It ends in its own hash, to
/// show damage.
std::string remembered(const Asset& asset, std::string_view kind, const std::function<std::string()>& fetch) {
  if (!asset.local_file.empty()) {
    return fetch();
  }
  const std::string key = fmt::format("{} {}{}{} {} {} {} {}", kind, asset.url, asset.key, asset.etag,
                                      asset.id, asset.size, asset.sha256, asset.upload_time);
  const fs::path entry = user_cache_folder() / "assets" / sha256_of(key);
  if (const auto kept = read_file_if_present(entry); kept && kept->size() >= kHashLength) {
    if (std::string value = kept->substr(0, kept->size() - kHashLength); kept->ends_with(sha256_of(value))) {
      return value;
    }
  }
  std::string value = fetch();
  write_file_atomically(entry, value + sha256_of(value));
  return value;
}

}  // namespace

const Asset* StoredRelease::find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(assets, name, {}, &Asset::name);
  return found != assets.end() && found->name == name ? &*found : nullptr;
}

std::string Store::read_text(const Asset& asset) {
  if (asset.size > kLargestText) {
    throw Error("{}: {} is over the limit of {} bytes for a text file", name(), asset.name, kLargestText);
  }
  return remembered(asset, "text", [&] {
    std::string text;
    read(asset, [&](std::string_view piece) { text += piece; });
    return text;
  });
}

std::string Store::sha256(const Asset& asset) {
  if (!asset.sha256.empty()) {
    return asset.sha256;
  }
  return remembered(asset, "sha256", [&] {
    Sha256 digest;
    read(asset, [&](std::string_view piece) { digest.update(piece); });
    return digest.hex();
  });
}

void Store::download(const Asset& asset, const fs::path& destination) {
  AtomicFile file(destination);
  read(asset, [&](std::string_view piece) { file.write(piece); });
  file.commit();
}

}  // namespace wheelhouse
