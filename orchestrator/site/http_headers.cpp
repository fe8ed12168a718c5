#include "site/http_headers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <tuple>

#include "index/layout.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// The first is for clients that accept anything, which PEP 691 expects to be old ones.
constexpr std::array<PageFormat, 3> kFormats{{{"text/html; charset=utf-8", kHtmlPage},
                                              {"application/vnd.pypi.simple.v1+json", kJsonPage},
                                              {"application/vnd.pypi.simple.v1+html", kHtmlPage}}};

enum class Match { none, any_type, any_subtype, exact };

Match match_of(std::string_view pattern, std::string_view type) {
  if (replace_all(pattern, ".simple.latest+", ".simple.v1+") == type) {
    return Match::exact;
  }
  if (pattern == "*/*") {
    return Match::any_type;
  }
  const bool covers = pattern.ends_with("/*") && type.starts_with(pattern.substr(0, pattern.size() - 1));
  return covers ? Match::any_subtype : Match::none;
}

double quality_in(std::string_view parameters) {
  double quality = 1;
  for (const std::string& parameter : split(parameters, ';')) {
    if (const auto [name, value] = split_once(trim(parameter), "="); name == "q") {
      std::from_chars(value.data(), value.data() + value.size(), quality);
    }
  }
  return quality;
}

/// The most specific entry that covers a type gives its quality.
std::pair<double, Match> rank_of(const PageFormat& format, const std::vector<std::string>& entries) {
  std::pair<double, Match> rank{0, Match::none};
  for (const std::string& entry : entries) {
    const auto [pattern, parameters] = split_once(entry, ";");
    const Match match = match_of(trim(pattern), split_once(format.content_type, ";").first);
    if (match > rank.second) {
      rank = {quality_in(parameters), match};
    }
  }
  return rank;
}

/// A position too large for any integer is still beyond the end of the file.
std::optional<uint64_t> parse_position(std::string_view text) {
  if (text.empty() || !std::ranges::all_of(text, is_digit)) {
    return std::nullopt;
  }
  return parse_unsigned(text).value_or(UINT64_MAX);
}

}  // namespace

std::string content_type_of(const fs::path& file) {
  constexpr const char* kPlainText = "text/plain; charset=utf-8";
  static const std::map<std::string, std::string> types{
      {".css", "text/css"},       {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript"}, {".json", "application/json"},
      {".metadata", kPlainText},  {".png", "image/png"},
      {".svg", "image/svg+xml"},  {".txt", kPlainText}};
  const auto type = types.find(file.extension());
  return type == types.end() ? "application/octet-stream" : type->second;
}

std::string_view cache_control_of(const fs::path& file) {
  return *file.begin() == kFilesFolder ? "max-age=31536000, immutable" : "no-cache";
}

std::optional<PageFormat> negotiate_format(std::string_view accept) {
  const std::vector<std::string> entries = split(trim(accept).empty() ? "*/*" : to_lower(accept), ',');
  const PageFormat best = std::ranges::max(kFormats, {}, [&](const PageFormat& format) {
    const auto [quality, match] = rank_of(format, entries);
    return std::tuple(quality, match, match == Match::exact && format.file_name == kJsonPage);
  });
  return rank_of(best, entries).first > 0 ? std::optional(best) : std::nullopt;
}

std::optional<ByteRange> requested_range(std::string_view range, uint64_t file_size) {
  const auto [unit, span] = split_once(range, "=");
  if (to_lower(unit) != "bytes" || !contains(span, "-")) {
    return std::nullopt;
  }
  const auto [first_text, last_text] = split_once(trim(span), "-");
  const auto first = parse_position(first_text);
  const auto last = parse_position(last_text);
  if (first_text.empty() && last) {
    const uint64_t length = std::min(*last, file_size);
    return ByteRange{file_size - length, length};
  }
  if (!first || (!last_text.empty() && last < first)) {
    return std::nullopt;
  }
  if (*first >= file_size) {
    return ByteRange{};
  }
  return ByteRange{*first, std::min(last.value_or(UINT64_MAX), file_size - 1) - *first + 1};
}

bool matches_entity_tag(std::string_view if_none_match, std::string_view tag) {
  return trim(if_none_match) == "*" || contains(if_none_match, tag);
}

}  // namespace wheelhouse
