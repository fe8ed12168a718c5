#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "os/collect.hpp"

namespace wheelhouse {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
constexpr bool is_alphanumeric(char c) { return is_digit(c) || is_letter(c); }

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

inline bool has_any(const std::vector<std::string>& texts, std::initializer_list<std::string_view> words) {
  return std::ranges::find_first_of(texts, words) != texts.end();
}

/// Whether it has nothing but ASCII letters, digits and those characters.
bool is_made_of(std::string_view text, std::string_view punctuation);

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

/// Keeps empty fields: "a,,b" has three.
std::vector<std::string> split(std::string_view text, char separator);
/// Splits at any of `separators` and drops empty fields.
std::vector<std::string> split_words(std::string_view text, std::string_view separators = " \t\r\n");
/// The text before and after the first `separator`; without one, all of it and nothing.
std::pair<std::string_view, std::string_view> split_once(std::string_view text, std::string_view separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);

/// The value of text that is decimal digits and nothing else.
std::optional<uint64_t> parse_unsigned(std::string_view text);

/// The candidate that `word` is most likely a misspelling of, if any is near.
std::optional<std::string> closest_match(std::string_view word, const std::vector<std::string>& candidates);

/// A program's output, for quoting after "\n    " in a message.
std::string indented(std::string_view output);

/// "12 bytes", "3.4 MB".
std::string format_size(uint64_t bytes);

/// "1 wheel", "2 wheels".
std::string count_of(size_t count, std::string_view noun);

}  // namespace wheelhouse
