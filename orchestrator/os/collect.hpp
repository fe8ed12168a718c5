#pragma once

#include <functional>
#include <vector>

namespace wheelhouse {

/// `items | views::transform(convert) | ranges::to<vector>()`, whose last part needs C++23.
template <typename Items, typename Convert>
auto collect(Items&& items, const Convert& convert) {
  std::vector<std::decay_t<decltype(std::invoke(convert, *std::begin(items)))>> converted;
  converted.reserve(std::size(items));
  for (auto&& item : items) {
    converted.push_back(std::invoke(convert, item));
  }
  return converted;
}

}  // namespace wheelhouse
