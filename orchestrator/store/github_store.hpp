#pragma once

#include <map>
#include <set>

#include "store/github_release.hpp"

namespace wheelhouse {

/// The releases of a GitHub repository. Drafts and unfinished uploads are not part of it.
class GitHubStore : public Store {
 public:
  static constexpr std::string_view kPrefix = "github:";

  explicit GitHubStore(std::string repository) : api_(std::move(repository)) {}

  std::string name() const override;
  std::vector<StoredRelease> list_releases() override;
  void read(const Asset& asset, const ByteSink& sink) override;
  std::optional<FileLock> lock() override;
  void require_room(const std::string& tag, const std::vector<fs::path>& wheels) override;
  void prepare_release(const ReleaseHeading& heading) override;
  std::optional<Asset> add(const std::string& tag, const fs::path& file) override;
  void finish_adding() override;

 private:
  /// A release that this process has written to, with the names that it added or found taken.
  struct Written {
    GitHubRelease release;
    std::set<std::string> names;
  };

  void add_releases_beyond_list();
  void catch_up_with_own_writes();
  void ask_whether_private();
  GitHubRelease create_release(const ReleaseHeading& heading);
  HttpResponse request_bytes(const Asset& asset, const ByteSink& sink);

  GitHubApi api_;
  /// For the public addresses, which cost no API request and never see the token.
  HttpClient downloads_;
  /// Known once a public address has failed.
  std::optional<bool> is_private_;
  /// A release that this process made, and that shows the repository to have immutability on.
  std::optional<GitHubRelease> born_immutable_;
  /// By tag, as last seen.
  std::map<std::string, GitHubRelease> releases_;
  /// By tag.
  std::map<std::string, Written> written_;
  /// Whether the last listing lacked any of that.
  bool list_lags_ = false;
};

}  // namespace wheelhouse
