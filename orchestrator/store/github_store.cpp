#include "store/github_store.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "net/http.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/json_values.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;

constexpr uint64_t kAssetSizeLimit = uint64_t{1} << 31;
constexpr size_t kMostAssets = 1000;
constexpr std::chrono::seconds kLongestPause(16);
/// In a release's notes, it says that only recorded wheels count there.
constexpr std::string_view kMarker = "<!-- wheelhouse: records -->";

void require_size(const fs::path& file) {
  if (const uint64_t size = fs::file_size(file); size >= kAssetSizeLimit) {
    throw Error(
        "{} has {} bytes, and GitHub takes only assets under 2 GiB ({}). Shorten the GPU list, or use a "
        "folder or a bucket as the store",
        file.filename().string(), size, kAssetSizeLimit);
  }
}

// GitHub does not promise that a release carries all its assets. A count that is a page size may be a cut,
// unless another release came with more.
bool may_be_cut(const GitHubRelease& release, size_t most_assets) {
  return release.assets.size() == most_assets && (most_assets == 30 || most_assets == 100);
}

}  // namespace

std::string GitHubStore::name() const { return std::string(kPrefix) + api_.repository(); }

// A release has a tag, and the list of tags has no such end. Each tag beyond the list costs a request.
void GitHubStore::add_releases_beyond_list() {
  std::vector<std::string> tags;
  api_.for_each("/git/matching-refs/tags/", "list its tags", [&](const Json& ref) {
    tags.emplace_back(split_once(ref.value("ref", ""), "refs/tags/").second);
  });
  std::erase_if(tags, [&](const std::string& tag) { return releases_.contains(tag); });
  for (const std::string& tag : tags) {
    const HttpResponse response = api_.send({.url = api_.url("/releases/tags/" + percent_encode(tag))});
    if (response.status != 404) {
      releases_[tag] = GitHubRelease::from_json(api_.json_of(response, "read the release " + tag));
    }
  }
}

// The list of releases can lag behind a write. A release's own assets do not, and they also show an upload
// that a rival has removed.
void GitHubStore::catch_up_with_own_writes() {
  list_lags_ = false;
  for (const auto& [tag, written] : written_) {
    const auto [place, was_missing] = releases_.emplace(tag, written.release);
    GitHubRelease& release = place->second;
    const auto is_listed = [&](const std::string& name) {
      return std::ranges::any_of(release.assets, [&](const GitHubAsset& each) {
        return each.is_uploaded && each.asset.name == name;
      });
    };
    release.title = written.release.title;
    release.notes = written.release.notes;
    if (was_missing || !std::ranges::all_of(written.names, is_listed)) {
      release.assets = release.fetch_assets(api_);
      list_lags_ = list_lags_ || was_missing || std::ranges::all_of(written.names, is_listed);
    }
  }
}

void GitHubStore::finish_adding() {
  for (std::chrono::seconds pause(1); !written_.empty(); pause *= 2) {
    list_releases();
    if (!list_lags_) {
      return;
    }
    if (pause > kLongestPause) {
      warn("{} does not list the new files yet; an index that is written now may lack them", name());
      return;
    }
    std::this_thread::sleep_for(pause);
  }
}

std::vector<StoredRelease> GitHubStore::list_releases() {
  releases_.clear();
  size_t most_assets = 0;
  const bool is_whole = api_.for_each("/releases", "list its releases", [&](const Json& json) {
    if (const GitHubRelease release = GitHubRelease::from_json(json); !release.is_draft) {
      most_assets = std::max(most_assets, release.assets.size());
      releases_[release.tag] = release;
    }
  });
  if (!is_whole) {
    add_releases_beyond_list();
  }
  catch_up_with_own_writes();
  std::vector<StoredRelease> releases;
  for (auto& [tag, release] : releases_) {
    if (may_be_cut(release, most_assets)) {
      release.assets = release.fetch_assets(api_);
    }
    StoredRelease& stored =
        releases.emplace_back(StoredRelease{.tag = tag,
                                            .title = release.title,
                                            .notes = release.notes,
                                            .is_foreign = !contains(release.notes, kMarker)});
    for (const GitHubAsset& each : release.assets) {
      if (each.is_uploaded) {
        stored.assets.push_back(each.asset);
      }
    }
    std::ranges::sort(stored.assets, {}, &Asset::name);
  }
  return releases;
}

void GitHubStore::ask_whether_private() {
  if (!is_private_) {
    is_private_ = api_.json_of(api_.send({.url = api_.url("")}), "read its settings").value("private", false);
    if (*is_private_) {
      warn("{} is private; pip and uv cannot download from its releases", name());
    }
  }
}

HttpResponse GitHubStore::request_bytes(const Asset& asset, const ByteSink& sink) {
  for (int waits = 0; !is_private_.value_or(false); ++waits) {
    HttpResponse response = downloads_.send({.url = asset.url, .sink = sink});
    // The public address of a new asset may not work yet. The API serves it, and that of a private
    // repository.
    if (response.status == 404 && api_.has_token()) {
      ask_whether_private();
      break;
    }
    if (!api_.wait_if_limited(response, waits)) {
      return response;
    }
  }
  return api_.send_once({.url = api_.url(fmt::format("/releases/assets/{}", asset.id)),
                         .headers = {{"Accept", "application/octet-stream"}},
                         .sink = sink});
}

void GitHubStore::read(const Asset& asset, const ByteSink& sink) {
  Sha256 digest;
  uint64_t delivered = 0;
  GitHubApi::persist([&] {
    // A retry starts from the beginning, and the sink must not see a byte twice.
    uint64_t to_skip = delivered;
    const HttpResponse response = request_bytes(asset, [&](std::string_view piece) {
      const size_t skipped = std::min<uint64_t>(to_skip, piece.size());
      to_skip -= skipped;
      piece.remove_prefix(skipped);
      delivered += piece.size();
      if (delivered > asset.size) {
        throw Error("{}: {} is larger than GitHub says", name(), asset.name);
      }
      digest.update(piece);
      sink(piece);
    });
    // The address that answered is signed, so it stays out of messages.
    if (response.status >= 500 || (response.succeeded() && delivered < asset.size)) {
      throw TransientError("{}: the download of {} failed, with status {}", name(), asset.name,
                           response.status);
    }
    if (!response.succeeded()) {
      api_.fail(response, "download " + asset.name);
    }
  });
  if (!asset.sha256.empty() && digest.hex() != asset.sha256) {
    throw Error("{}: the download of {} does not have the digest that GitHub gives for it", name(),
                asset.name);
  }
}

std::optional<FileLock> GitHubStore::lock() { return std::nullopt; }

void GitHubStore::require_room(const std::string& tag, const std::vector<fs::path>& wheels) {
  std::ranges::for_each(wheels, require_size);
  const auto release = releases_.find(tag);
  if (release == releases_.end()) {
    return;
  }
  // Each wheel has its metadata, and the row its record.
  if (const size_t count = release->second.assets.size(); count + 2 * wheels.size() + 1 > kMostAssets) {
    throw Error(
        "{}: the release {} has {} assets, and GitHub allows {}. Give the component another ref, such as "
        "its commit, to start a new release",
        name(), tag, count, kMostAssets);
  }
}

GitHubRelease GitHubStore::create_release(const ReleaseHeading& heading) {
  // With no target_commitish the tag goes on the default branch's present head. An older commit, whose
  // workflows may differ from that one's, would need a permission that GITHUB_TOKEN cannot have.
  const Json body = {{"tag_name", heading.tag},
                     {"name", heading.title},
                     {"body", fmt::format("{}\n\n{}", heading.notes, kMarker)},
                     {"make_latest", "false"}};
  HttpResponse response =
      api_.send({.method = "POST", .url = api_.url("/releases"), .body = json_line(body)});
  if (already_exists(response)) {
    GitHubApi::persist([&] {
      response = api_.send_once({.url = api_.url("/releases/tags/" + percent_encode(heading.tag))});
      if (response.status == 404) {
        throw TransientError("{}: the release {} exists, but is not visible yet", name(), heading.tag);
      }
    });
  } else if (response.status == 422 && contains(to_lower(response.body), "immutable")) {
    GitHubRelease{.tag = heading.tag}.fail_as_immutable(api_);
  }
  return GitHubRelease::from_json(api_.json_of(response, "create the release " + heading.tag));
}

void GitHubStore::prepare_release(const ReleaseHeading& heading) {
  if (!api_.has_token()) {
    throw Error("{}: publishing needs a token; set GITHUB_TOKEN or GH_TOKEN", name())
        .see("github-refuses-to-publish");
  }
  if (!releases_.contains(heading.tag)) {
    // Each further release would lock a tag for good.
    if (born_immutable_) {
      born_immutable_->fail_as_immutable(api_);
    }
    const GitHubRelease& created = releases_[heading.tag] = create_release(heading);
    if (created.is_immutable) {
      born_immutable_ = created;
    }
  }
  GitHubRelease& release = releases_.at(heading.tag);
  if (release.is_immutable) {
    release.fail_as_immutable(api_);
  }
  const bool is_marked = contains(release.notes, kMarker);
  if (!is_marked || release.title != heading.title) {
    const std::string notes = is_marked ? release.notes : fmt::format("{}\n\n{}", release.notes, kMarker);
    const Json body = {{"name", heading.title}, {"body", notes}, {"make_latest", "false"}};
    api_.json_of(api_.send({.method = "PATCH",
                            .url = api_.url(fmt::format("/releases/{}", release.id)),
                            .body = json_line(body)}),
                 "edit the release " + heading.tag);
    release.title = heading.title;
    release.notes = notes;
  }
  written_[heading.tag].release = release;
}

std::optional<Asset> GitHubStore::add(const std::string& tag, const fs::path& file) {
  require_size(file);
  const auto release = releases_.find(tag);
  if (release == releases_.end()) {
    throw Error("{}: the release {} has disappeared; run the command again", name(), tag);
  }
  std::optional<Asset> asset = upload_asset(api_, *this, release->second, file);
  if (asset) {
    release->second.assets.push_back({*asset, true});
  }
  written_.try_emplace(tag, Written{release->second}).first->second.names.insert(file.filename());
  return asset;
}

}  // namespace wheelhouse
