#include "store/github_release.hpp"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>
#include <thread>

#include "net/http.hpp"
#include "net/http_url.hpp"
#include "os/clock.hpp"
#include "os/console.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using std::chrono::milliseconds;

constexpr uint64_t kMegabyte = 1000000;

/// A status line on a terminal. In a log, a line for each tenth of a large file.
class UploadProgress {
 public:
  explicit UploadProgress(std::string name) : name_(std::move(name)) {}
  UploadProgress(const UploadProgress&) = delete;
  UploadProgress& operator=(const UploadProgress&) = delete;
  ~UploadProgress() { show_status(""); }

  void show(const HttpProgress& progress) {
    const uint64_t percent = progress.sent * 100 / std::max<uint64_t>(progress.to_send, 1);
    const uint64_t step = has_status_line() ? percent : percent / 10;
    if (progress.to_send < 10 * kMegabyte || std::exchange(shown_, step) == step) {
      return;
    }
    const std::string line =
        fmt::format("uploading {}: {}% of {} MB", name_, percent, progress.to_send / kMegabyte);
    has_status_line() ? show_status(line) : note(line);
  }

 private:
  std::string name_;
  uint64_t shown_ = UINT64_MAX;
};

class AssetUpload {
 public:
  AssetUpload(GitHubApi& api, Store& store, const GitHubRelease& release, const fs::path& file)
      : api_(api),
        store_(store),
        release_(release),
        file_(file),
        name_(file.filename()),
        size_(fs::file_size(file)),
        sha256_(sha256_of_file(file)) {}

  /// A TransientError means that another attempt may succeed.
  std::optional<Asset> attempt() {
    if (may_have_arrived_) {
      if (const std::optional<Asset> there = settled_asset()) {
        return is_ours(*there) ? there : std::nullopt;
      }
    }
    const bool was_in_doubt = std::exchange(may_have_arrived_, true);
    const HttpResponse response = post();
    if (response.succeeded()) {
      return checked(GitHubAsset::from_json(api_.json_of(response, action())).asset);
    }
    may_have_arrived_ = was_in_doubt;
    if (response.status == 422 && contains(to_lower(response.body), "immutable")) {
      release_.fail_as_immutable(api_);
    }
    if (!already_exists(response)) {
      api_.fail(response, action());
    }
    if (const std::optional<Asset> there = settled_asset()) {
      return may_have_arrived_ && is_ours(*there) ? there : std::nullopt;
    }
    throw TransientError("an unfinished upload of {} was in the way", name_);
  }

 private:
  std::string action() const { return fmt::format("upload {} to {}", name_, release_.tag); }

  HttpResponse post() {
    UploadProgress progress(name_);
    return api_.send_once({.method = "POST",
                           .url = release_.upload_url + "?name=" + percent_encode(name_),
                           .headers = {{"Content-Type", "application/octet-stream"}},
                           .body_file = file_,
                           .progress = [&](const HttpProgress& bytes) { progress.show(bytes); }});
  }

  /// What GitHub says it stored must be what we sent. If not, no record names it yet, so it can go.
  Asset checked(Asset asset) {
    if (asset.name != name_) {
      GitHubApi::persist([&] { remove(asset); });
      throw Error("github:{}: cannot {}: GitHub renamed it to {}", api_.repository(), action(), asset.name);
    }
    if (!is_ours(asset)) {
      GitHubApi::persist([&] { remove(asset); });
      throw TransientError("{} reached GitHub with another size or digest", name_);
    }
    asset.sha256 = sha256_;
    return asset;
  }

  /// Where GitHub gives no digest, this reads the asset back.
  bool is_ours(const Asset& asset) { return asset.size == size_ && store_.sha256(asset) == sha256_; }

  /// The whole asset that has our name, if any. One that stays unfinished blocks the name, and is removed.
  std::optional<Asset> settled_asset() {
    // It may be a rival's, still on its way: allow it a megabyte a second. Our own will not get any further.
    const milliseconds patience(may_have_arrived_ ? 0 : 2000 + size_ * 1000 / kMegabyte);
    const std::string too_old = utc_timestamp(std::time(nullptr) - 60 - patience.count() / 1000);
    for (milliseconds waited(0);;) {
      const std::vector<GitHubAsset> assets = release_.fetch_assets(api_);
      const auto found =
          std::ranges::find(assets, name_, [](const GitHubAsset& each) { return each.asset.name; });
      if (found == assets.end()) {
        return std::nullopt;
      }
      if (found->is_uploaded) {
        return found->asset;
      }
      if (waited >= patience || found->asset.upload_time < too_old) {
        remove(found->asset);
        return std::nullopt;
      }
      const milliseconds pause = std::clamp(waited, milliseconds(250), milliseconds(30000));
      std::this_thread::sleep_for(pause);
      waited += pause;
    }
  }

  /// One try, since a rival's unfinished upload may be whole, and recorded, by the time of a second.
  void remove(const Asset& asset) {
    const HttpResponse response =
        api_.send_now({.method = "DELETE", .url = api_.url(fmt::format("/releases/assets/{}", asset.id))});
    if (!response.succeeded() && response.status != 404) {
      api_.fail(response, "delete the failed upload of " + name_);
    }
  }

  GitHubApi& api_;
  Store& store_;
  const GitHubRelease& release_;
  fs::path file_;
  std::string name_;
  uint64_t size_;
  std::string sha256_;
  /// An attempt ended without an answer, so GitHub may hold all of the file, a part, or nothing.
  bool may_have_arrived_ = false;
};

}  // namespace

std::optional<Asset> upload_asset(GitHubApi& api, Store& store, const GitHubRelease& release,
                                  const fs::path& file) {
  AssetUpload upload(api, store, release, file);
  return GitHubApi::persist([&] { return upload.attempt(); });
}

}  // namespace wheelhouse
