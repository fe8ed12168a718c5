#include "site/http_headers.hpp"

#include <gtest/gtest.h>

namespace wheelhouse {
namespace {

constexpr std::string_view kJson = "application/vnd.pypi.simple.v1+json";
constexpr std::string_view kHtml = "application/vnd.pypi.simple.v1+html";
constexpr std::string_view kPlainHtml = "text/html; charset=utf-8";

std::string_view chosen(std::string_view accept) {
  return negotiate_format(accept).value_or(PageFormat{"none"}).content_type;
}

TEST(NegotiateFormat, TakesTheHighestQuality) {
  EXPECT_EQ(chosen(kJson), kJson);
  EXPECT_EQ(chosen("application/vnd.pypi.simple.v1+json;q=0.2, text/html; Q=0.21"), kPlainHtml);
  EXPECT_EQ(chosen("text/html;level=1;q=0.01, application/vnd.pypi.simple.v1+html;q=0.1"), kHtml);
  EXPECT_EQ(chosen("text/html, Application/Vnd.PyPI.simple.v1+JSON"), kJson);
  EXPECT_EQ(chosen("application/vnd.pypi.simple.latest+json"), kJson);
}

TEST(NegotiateFormat, GivesHtmlToWhoeverTakesAnything) {
  EXPECT_EQ(chosen(""), kPlainHtml);
  EXPECT_EQ(chosen("*/*"), kPlainHtml);
  EXPECT_EQ(chosen("text/*"), kPlainHtml);
  EXPECT_EQ(chosen("*/*, application/vnd.pypi.simple.v1+html"), kHtml);
}

TEST(NegotiateFormat, NeverGivesWhatIsRefused) {
  EXPECT_EQ(chosen("*/*, text/html;q=0"), kJson);
  EXPECT_EQ(chosen("text/html;q=0"), "none");
  EXPECT_EQ(chosen("application/vnd.pypi.simple.v2+json, application/json"), "none");
}

TEST(RequestedRange, StaysWithinTheFile) {
  EXPECT_EQ(requested_range("bytes=0-0", 100), (ByteRange{0, 1}));
  EXPECT_EQ(requested_range("bytes=90-", 100), (ByteRange{90, 10}));
  EXPECT_EQ(requested_range("bytes=90-99999999999999999999999", 100), (ByteRange{90, 10}));
  EXPECT_EQ(requested_range("bytes=-10", 100), (ByteRange{90, 10}));
  EXPECT_EQ(requested_range("bytes=-500", 100), (ByteRange{0, 100}));
}

TEST(RequestedRange, IsEmptyOutsideTheFile) {
  EXPECT_EQ(requested_range("bytes=100-", 100).value().length, 0);
  EXPECT_EQ(requested_range("bytes=-0", 100).value().length, 0);
  EXPECT_EQ(requested_range("bytes=0-", 0).value().length, 0);
}

TEST(RequestedRange, IgnoresWhatItCannotRead) {
  for (const char* header :
       {"", "bytes=", "bytes=-", "bytes=5", "bytes=9-5", "bytes=1-x", "bytes=0-1,5-6", "lines=0-1"}) {
    EXPECT_FALSE(requested_range(header, 100)) << header;
  }
}

}  // namespace
}  // namespace wheelhouse
