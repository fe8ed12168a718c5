#pragma once

#include <cstdint>
#include <string>
#include <vector>
#include "os/error.hpp"

namespace wheelhouse {

struct Sdist {
  /// Normalised.
  std::string project;
  /// It may hold credentials.
  std::string url;
  std::string sha256;
};

/// Looks up a version's source release on a package index. Only if that gives no sha256 is it downloaded.
Sdist find_sdist(const std::string& index, const std::string& project, const std::string& version);

/// The versions that have a source release which is not yanked, newest first.
std::vector<std::string> sdist_versions(const std::string& index, const std::string& project);

/// Notes which file in the cache is that version's, and finds it again with no index.
void remember_sdist(const Sdist& sdist, const std::string& version);
Sdist remembered_sdist(const std::string& project, const std::string& version);

/// The file in the user's cache, downloaded if need be. Its hash, if known, is checked either way.
fs::path cached_sdist(const Sdist& sdist);

/// Unpacks a tar or zip file into an empty folder, without the one folder that wraps its content. A name or
/// link that leads outside is an Error. Returns the newest file's time, or 0 for a zip file, whose times
/// depend on the reader's time zone.
int64_t unpack_archive(const fs::path& archive_file, const fs::path& folder);

}  // namespace wheelhouse
