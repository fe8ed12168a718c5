#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "source/git_remote.hpp"
#include "source/once_each.hpp"
#include "source/source.hpp"

namespace wheelhouse {

struct GitCheckout {
  int64_t commit_time = 0;
  /// The checkout itself and every submodule in it.
  std::vector<fs::path> repositories;
};

/// Lists each remote once.
class GitSources {
 public:
  /// Only a shortened commit needs more than the listing.
  std::string resolve(const std::string& url, const std::string& ref);

  /// Makes an empty or absent folder a repository at `commit`, with the remote's tags and all submodules.
  GitCheckout check_out(const std::string& url, const std::string& commit, const fs::path& folder,
                        History history);

 private:
  const RemoteRefs& refs_of(const std::string& url);
  std::string look_up(const std::string& url, const std::string& ref);

  OnceEach<RemoteRefs> listings_;
  OnceEach<std::string> commits_;
};

/// Makes git overlook the files that differ from the commit. Tools that take a version from git would
/// otherwise call a patched 1.2.0 "1.2.1.dev0".
void hide_changes_from_git(const GitCheckout& checkout);

}  // namespace wheelhouse
