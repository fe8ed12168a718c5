#pragma once

#include <algorithm>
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

/// The first item whose `field` is `value`. Null if there is none.
template <typename Items, typename Value, typename Field>
auto* find_by(Items& items, const Value& value, const Field& field) {
  const auto found = std::ranges::find(items, value, field);
  return found == items.end() ? nullptr : &*found;
}

}  // namespace wheelhouse
