#include "core/free_list.hpp"

#include <algorithm>

namespace wheelhouse::ep {

std::optional<size_t> FreeList::take_first(size_t size) {
  const auto gap = std::ranges::find_if(gaps_, [&](const auto& each) { return each.second >= size; });
  if (gap == gaps_.end()) {
    return std::nullopt;
  }
  const auto [offset, gap_size] = *gap;
  gaps_.erase(gap);
  if (gap_size > size) {
    gaps_.emplace(offset + size, gap_size - size);
  }
  return offset;
}

std::optional<size_t> FreeList::take_last(size_t size) {
  const auto gap = std::ranges::find_if(gaps_.rbegin(), gaps_.rend(),
                                        [&](const auto& each) { return each.second >= size; });
  if (gap == gaps_.rend()) {
    return std::nullopt;
  }
  gap->second -= size;
  const size_t offset = gap->first + gap->second;
  if (gap->second == 0) {
    gaps_.erase(offset);
  }
  return offset;
}

void FreeList::give_back(Extent extent) {
  if (const auto next = gaps_.find(extent.end()); next != gaps_.end()) {
    extent.size += next->second;
    gaps_.erase(next);
  }
  const auto after = gaps_.lower_bound(extent.offset);
  if (after != gaps_.begin() && std::prev(after)->first + std::prev(after)->second == extent.offset) {
    std::prev(after)->second += extent.size;
  } else {
    gaps_.emplace(extent.offset, extent.size);
  }
}

}  // namespace wheelhouse::ep
