#pragma once

#include <map>
#include <optional>

#include "core/layout.hpp"

namespace wheelhouse::ep {

/// The parts of an extent that hold no result.
class FreeList {
 public:
  explicit FreeList(Extent extent) : gaps_{{extent.offset, extent.size}} {}

  /// The first place that fits, so that a loop of calls keeps to the same few pages.
  std::optional<size_t> take_first(size_t size);
  std::optional<size_t> take_last(size_t size);
  void give_back(Extent extent);

  /// Offset to size. No two touch.
  const std::map<size_t, size_t>& gaps() const { return gaps_; }

 private:
  std::map<size_t, size_t> gaps_;
};

}  // namespace wheelhouse::ep
