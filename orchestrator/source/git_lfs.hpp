#pragma once

#include <string>

#include "source/libgit.hpp"

namespace wheelhouse {

/// Has git-lfs put the content in place of a fresh checkout's pointers, and keep it under `storage`. Where it
/// cannot, there is only a warning: most such files are no part of a wheel, and the audit refuses any that
/// is.
void fetch_lfs_files(const GitRepository& checkout, const std::string& url, const fs::path& storage);

}  // namespace wheelhouse
