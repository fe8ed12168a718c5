#pragma once

#include "source/git_remote.hpp"

namespace wheelhouse {

/// Adds only this commit to the new repository in `folder`, with the tags that name it. It runs git, as
/// Debian 12's libgit2 cannot leave out history. If that fails, it says why and returns false.
bool fetch_without_history(const std::string& url, const RemoteRefs& refs, const std::string& commit,
                           const fs::path& folder);

}  // namespace wheelhouse
