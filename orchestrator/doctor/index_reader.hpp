#pragma once

#include "index/listing.hpp"

namespace wheelhouse {

struct IndexTree {
  /// Ends in a slash.
  std::string url;
  std::optional<Stack> stack;
  /// The tree that the user named, or else the index's default.
  bool is_preferred = false;
  /// Each has its whole address as `url`.
  std::vector<ListedWheel> wheels;
};

struct IndexContents {
  /// Never empty.
  std::vector<IndexTree> trees;
  /// False if the index has no wheels.json, so that only file names are known.
  bool is_described = false;
};

/// `location` is the URL or folder of a site's root or of one of its trees. The result has at least the
/// wheels of `packages`, or all wheels if that is empty. No wheel is downloaded.
IndexContents read_index(const std::string& location, const std::vector<std::string>& packages);

}  // namespace wheelhouse
