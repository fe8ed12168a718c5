#pragma once

#include <string>
#include <string_view>

namespace wheelhouse {

// Both replace bytes that are not UTF-8, as one of them would make installers refuse the whole page.

/// For an element's text or a quoted attribute.
std::string escape_html(std::string_view text);
/// A JSON string, with its quotes.
std::string quote_json(std::string_view text);

/// A page up to and including <body>.
std::string begin_simple_page(std::string_view title);
constexpr std::string_view kEndOfHtmlPage = "</body>\n</html>\n";
/// A PEP 691 document up to and including its "meta" member.
constexpr std::string_view kStartOfJsonPage = R"({"meta":{"_generator":"wheelhouse","api-version":"1.1"})";

/// Whether wheelhouse wrote this page, and so may replace it. A power cut can leave a page empty.
bool is_own_page(std::string_view text);

}  // namespace wheelhouse
