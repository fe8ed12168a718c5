#pragma once

#include <string>

namespace wheelhouse {

/// What --index names. Both are URLs that end in a slash; a folder's start with file://.
struct SiteAddress {
  std::string given;
  std::string root;

  /// `location` is the URL or folder of a site's root, or of one of its trees.
  static SiteAddress parse(const std::string& location);
};

}  // namespace wheelhouse
