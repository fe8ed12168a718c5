#include "store/store_url.hpp"

#include "net/http_url.hpp"
#include "os/text.hpp"
#include "store/directory_store.hpp"
#include "store/github_store.hpp"

namespace wheelhouse {

StoreUrl StoreUrl::parse(const std::string& text) {
  if (text.starts_with(GitHubStore::kPrefix)) {
    return {Kind::github, text.substr(GitHubStore::kPrefix.size())};
  }
  if (contains(text, "://") && !local_path(text)) {
    throw UsageError("--store takes a folder or github:OWNER/NAME, not a URL: there is no store for {}://",
                     split_once(text, "://").first);
  }
  return {Kind::folder, local_path(text).value_or(text)};
}

std::unique_ptr<Store> StoreUrl::open() const {
  if (kind == Kind::github) {
    return std::make_unique<GitHubStore>(place);
  }
  return std::make_unique<DirectoryStore>(place);
}

}  // namespace wheelhouse
