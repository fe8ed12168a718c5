#include "config/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <cstdint>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

/// As YAML 1.2 section 5.2 has it: by the byte order mark, else by the zeros around the first character.
const char* wide_encoding_of(std::string_view bytes) {
  const auto zero = [&](size_t at) { return at < bytes.size() && bytes[at] == 0; };
  if (zero(0) && zero(1)) {
    return "UTF-32BE";
  }
  if (zero(2) && zero(3)) {
    return "UTF-32LE";
  }
  if (bytes.starts_with("\xFE\xFF") || zero(0)) {
    return "UTF-16BE";
  }
  return bytes.starts_with("\xFF\xFE") || zero(1) ? "UTF-16LE" : nullptr;
}

/// A null encoding is UTF-8, whose bytes pass unchecked.
std::optional<std::string> convert(std::string bytes, const char* from, const char* to) {
  if (from == to) {
    return bytes;
  }
  iconv_t converter = iconv_open(to == nullptr ? "UTF-8" : to, from == nullptr ? "UTF-8" : from);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return std::nullopt;
  }
  std::string text(4 * bytes.size(), 0);
  char* in = bytes.data();
  char* out = text.data();
  size_t in_left = bytes.size();
  size_t out_left = text.size();
  iconv(converter, &in, &in_left, &out, &out_left);
  iconv_close(converter);
  text.resize(text.size() - out_left);
  return in_left == 0 ? std::optional(text) : std::nullopt;
}

/// Where an offset of the decoded text is in UTF-8 that still has its byte order mark and line ends.
size_t undecoded_offset(std::string_view utf8, size_t offset) {
  size_t at = 0;
  while (utf8.substr(at).starts_with(kByteOrderMark)) {
    at += kByteOrderMark.size();
  }
  for (; offset > 0; --offset) {
    at += utf8.substr(at).starts_with("\r\n") ? 2 : 1;
  }
  return at;
}

std::string_view line_end_before(std::string_view utf8, size_t at) {
  const size_t found = std::min(utf8.find_last_of("\r\n", at), utf8.find_last_of("\r\n"));
  if (found == std::string_view::npos) {
    return "\n";
  }
  const bool is_pair = utf8.substr(found).starts_with("\r\n") || utf8.substr(0, found + 1).ends_with("\r\n");
  return is_pair ? "\r\n" : utf8.substr(found, 1);
}

}  // namespace

std::optional<std::string> decode_text(std::string_view bytes) {
  const auto utf8 = convert(std::string(bytes), wide_encoding_of(bytes), nullptr);
  if (!utf8) {
    return std::nullopt;
  }
  std::string_view text = *utf8;
  while (text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  return replace_all(replace_all(text, "\r\n", "\n"), "\r", "\n");
}

std::string replace_decoded(std::string_view bytes, size_t begin, size_t end, std::string_view text) {
  const char* encoding = wide_encoding_of(bytes);
  std::string utf8 = convert(std::string(bytes), encoding, nullptr).value();
  const size_t start = undecoded_offset(utf8, begin);
  utf8.replace(start, undecoded_offset(utf8, end) - start,
               replace_all(text, "\n", line_end_before(utf8, start)));
  return convert(utf8, nullptr, encoding).value();
}

}  // namespace wheelhouse
