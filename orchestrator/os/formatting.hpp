#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <concepts>
#include <string_view>

namespace wheelhouse {

/// A value type whose `text()` is its one spelling.
template <typename Value>
concept Spelt = requires(const Value& value) {
  { value.text() } -> std::convertible_to<std::string_view>;
};

}  // namespace wheelhouse

template <wheelhouse::Spelt Value>
struct fmt::formatter<Value> {
  static constexpr auto parse(fmt::format_parse_context& context) { return context.begin(); }
  static auto format(const Value& value, fmt::format_context& context) {
    // Not format_to, whose symbol Clang spells otherwise than the GCC that built the library.
    const auto& text = value.text();
    return std::copy(text.begin(), text.end(), context.out());
  }
};
