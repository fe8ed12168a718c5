#pragma once

#include "store/store.hpp"

namespace wheelhouse {

/// Where a store or a site is. A new kind of store gets its scheme here.
struct StoreUrl {
  enum class Kind { folder, github, s3 };

  Kind kind = Kind::folder;
  /// The folder, OWNER/NAME, or BUCKET/PREFIX.
  std::string place;

  /// Reads the value of --store. An unknown scheme is a UsageError.
  static StoreUrl parse(const std::string& text);
  /// The same for a site, which cannot be in GitHub's releases.
  static StoreUrl parse_site(const std::string& text);
  /// For messages.
  std::string name() const;
  std::unique_ptr<Store> open() const;
};

}  // namespace wheelhouse
