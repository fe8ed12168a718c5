#include "store/github_release.hpp"

#include <nlohmann/json.hpp>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::json;

template <typename Value = std::string>
Value optional_field(const Json& json, const char* key) {
  return json.contains(key) && !json[key].is_null() ? json[key].get<Value>() : Value();
}

[[noreturn]] void throw_unreadable(std::string_view thing, const Json::exception& error) {
  throw Error("GitHub's description of {} cannot be read ({}); is GITHUB_API_URL right?", thing,
              split_once(error.what(), "] ").second);
}

}  // namespace

GitHubAsset GitHubAsset::from_json(const Json& json) try {
  const std::string digest = optional_field(json, "digest");
  return {{.name = json.at("name"),
           .size = json.at("size"),
           .sha256 = digest.starts_with("sha256:") ? to_lower(digest.substr(7)) : "",
           .url = json.at("browser_download_url"),
           .id = json.at("id"),
           .upload_time = json.at("created_at")},
          json.at("state") == "uploaded"};
} catch (const Json::exception& error) {
  throw_unreadable("an asset", error);
}

GitHubRelease GitHubRelease::from_json(const Json& json) try {
  return {.id = json.at("id"),
          .tag = json.at("tag_name"),
          .title = optional_field(json, "name"),
          .notes = optional_field(json, "body"),
          .upload_url = split(json.at("upload_url").get<std::string>(), '{').front(),
          .is_draft = json.at("draft"),
          .is_immutable = optional_field<bool>(json, "immutable"),
          .assets = collect(json.at("assets"), GitHubAsset::from_json)};
} catch (const Json::exception& error) {
  throw_unreadable("a release", error);
}

std::vector<GitHubAsset> GitHubRelease::fetch_assets(GitHubApi& api) const {
  std::vector<GitHubAsset> all;
  api.for_each(fmt::format("/releases/{}/assets", id), "list the assets of " + tag,
               [&](const Json& asset) { all.push_back(GitHubAsset::from_json(asset)); });
  return all;
}

void GitHubRelease::fail_as_immutable(const GitHubApi& api) const {
  throw Error(
      "github:{}: the release {} is immutable, and wheelhouse adds to a release over time. Turn off \"Enable "
      "release immutability\" under Settings > General > Releases. That tag stays locked, so then give the "
      "component another ref, such as its commit",
      api.repository(), tag)
      .see("github-refuses-to-publish");
}

}  // namespace wheelhouse
