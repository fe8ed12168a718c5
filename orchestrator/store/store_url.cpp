#include "store/store_url.hpp"

#include "net/http_url.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "store/directory_store.hpp"
#include "store/github_store.hpp"
#include "store/s3/s3_store.hpp"

namespace wheelhouse {

StoreUrl StoreUrl::parse(const std::string& text) {
  if (text.starts_with(GitHubStore::kPrefix)) {
    return {Kind::github, text.substr(GitHubStore::kPrefix.size())};
  }
  return parse_site(text);
}

StoreUrl StoreUrl::parse_site(const std::string& text) {
  if (text.starts_with(Bucket::kScheme)) {
    return {Kind::s3, text.substr(Bucket::kScheme.size())};
  }
  if (contains(text, "://") && !local_path(text)) {
    throw UsageError(
        "there is no store for {}://; name a folder, s3://BUCKET/PREFIX, or for --store also "
        "github:OWNER/NAME",
        split_once(text, "://").first);
  }
  return {Kind::folder, local_path(text).value_or(text)};
}

std::string StoreUrl::name() const {
  if (kind == Kind::folder) {
    return display_path(place);
  }
  return fmt::format("{}{}", kind == Kind::s3 ? Bucket::kScheme : GitHubStore::kPrefix, place);
}

std::unique_ptr<Store> StoreUrl::open() const {
  if (kind == Kind::s3) {
    return std::make_unique<S3Store>(place);
  }
  if (kind == Kind::github) {
    return std::make_unique<GitHubStore>(place);
  }
  return std::make_unique<DirectoryStore>(place);
}

}  // namespace wheelhouse
