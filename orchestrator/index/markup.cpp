#include "index/markup.hpp"

#include <fmt/core.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <kainjow/mustache.hpp>

#include "os/json_values.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kHtmlSignature = R"(<meta name="generator" content="wheelhouse">)";
constexpr std::string_view kJsonSignature = R"({"meta":{"_generator":"wheelhouse")";

bool is_printable_ascii(char c) { return c >= ' ' && c <= '~'; }

}  // namespace

std::string escape_html(std::string_view text) {
  std::string valid =
      std::ranges::all_of(text, is_printable_ascii) ? std::string(text) : utf8::replace_invalid(text);
  // HTML has no way to write most control characters.
  std::ranges::replace_if(valid, [](unsigned char c) { return c < ' '; }, ' ');
  return kainjow::mustache::html_escape(valid);
}

std::string quote_json(std::string_view text) {
  if (std::ranges::all_of(text, [](char c) { return is_printable_ascii(c) && c != '"' && c != '\\'; })) {
    return fmt::format("\"{}\"", text);
  }
  return json_line(text);
}

std::string begin_simple_page(std::string_view title) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n{}\n"
      "<meta name=\"pypi:repository-version\" content=\"1.1\">\n<title>{}</title>\n</head>\n<body>\n",
      kHtmlSignature, escape_html(title));
}

bool is_own_page(std::string_view text) {
  return text.empty() || text.starts_with(kJsonSignature) || contains(text.substr(0, 200), kHtmlSignature);
}

}  // namespace wheelhouse
