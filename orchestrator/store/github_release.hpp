#pragma once

#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "store/github_api.hpp"
#include "store/store.hpp"

namespace wheelhouse {

struct GitHubAsset {
  Asset asset;
  /// False while it is being uploaded, and for ever if that failed.
  bool is_uploaded = false;

  static GitHubAsset from_json(const nlohmann::json& json);
};

struct GitHubRelease {
  uint64_t id = 0;
  std::string tag;
  std::string title;
  std::string notes;
  std::string upload_url;
  bool is_draft = false;
  bool is_immutable = false;
  std::vector<GitHubAsset> assets;

  static GitHubRelease from_json(const nlohmann::json& json);

  /// Asks for the assets page by page.
  std::vector<GitHubAsset> fetch_assets(GitHubApi& api) const;
  [[noreturn]] void fail_as_immutable(const GitHubApi& api) const;
};

/// Uploads `file` under its own name, through whatever goes wrong on the way. Nothing if the name is taken.
/// `store` reads an asset for which GitHub gives no digest.
std::optional<Asset> upload_asset(GitHubApi& api, Store& store, const GitHubRelease& release,
                                  const fs::path& file);

}  // namespace wheelhouse
