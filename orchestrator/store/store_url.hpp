#pragma once

#include "store/store.hpp"

namespace wheelhouse {

/// Where a store is. A new kind of store gets its scheme here.
struct StoreUrl {
  enum class Kind { folder, github };

  Kind kind = Kind::folder;
  /// The folder, or OWNER/NAME.
  std::string place;

  /// Reads the value of --store. An unknown scheme is a UsageError.
  static StoreUrl parse(const std::string& text);
  std::unique_ptr<Store> open() const;
};

}  // namespace wheelhouse
