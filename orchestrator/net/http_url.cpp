#include "net/http_url.hpp"

#include <curl/curl.h>

#include <memory>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

using CurlText = std::unique_ptr<char, void (*)(void*)>;

class Url {
 public:
  explicit Url(const std::string& text) { follow(text); }

  void follow(const std::string& reference) {
    const std::string text = replace_all(reference, " ", "%20");
    if (const CURLUcode code = curl_url_set(handle_.get(), CURLUPART_URL, text.c_str(), 0)) {
      throw Error("'{}' is not a usable URL: {}", without_credentials(reference), curl_url_strerror(code));
    }
  }

  std::string get(CURLUPart part, unsigned flags = 0) const {
    char* text = nullptr;
    curl_url_get(handle_.get(), part, &text, flags);
    const CurlText owner(text, curl_free);
    return text == nullptr ? "" : text;
  }

  void set(CURLUPart part, const std::string& text) {
    curl_url_set(handle_.get(), part, text.empty() ? nullptr : text.c_str(), 0);
  }

  std::string origin() const {
    return to_lower(fmt::format("{}://{}:{}", get(CURLUPART_SCHEME), get(CURLUPART_HOST),
                                get(CURLUPART_PORT, CURLU_DEFAULT_PORT)));
  }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> handle_{curl_url(), curl_url_cleanup};
};

}  // namespace

std::string without_credentials(std::string_view url) {
  const auto [scheme, rest] = split_once(url, "://");
  const std::string_view authority = rest.substr(0, rest.find('/'));
  size_t at = authority.rfind('@');
  // What follows the colon is no port, so it is the start of a password with a bare slash in it.
  if (at == std::string_view::npos && contains(authority, ":") && !authority.starts_with('[') &&
      !parse_unsigned(split_once(authority, ":").second)) {
    at = rest.rfind('@');
  }
  return at == std::string_view::npos ? std::string(url)
                                      : fmt::format("{}://{}", scheme, rest.substr(at + 1));
}

bool same_origin(const std::string& first, const std::string& second) {
  return Url(first).origin() == Url(second).origin();
}

std::string resolve_url(const std::string& base, const std::string& reference) {
  const Url from(base);
  Url to(without_credentials(base));
  to.follow(reference);
  if (to.origin() == from.origin() && to.get(CURLUPART_USER).empty()) {
    to.set(CURLUPART_USER, from.get(CURLUPART_USER));
    to.set(CURLUPART_PASSWORD, from.get(CURLUPART_PASSWORD));
  }
  return to.get(CURLUPART_URL);
}

std::string file_url(const fs::path& path) {
  return "file://" + replace_all(percent_encode(fs::absolute(path).lexically_normal().string()), "%2F", "/");
}

std::optional<fs::path> local_path(const std::string& url) {
  return url.starts_with("file://") ? std::optional<fs::path>(percent_decode(url.substr(7))) : std::nullopt;
}

// Both copy the text, as libcurl takes a length of 0 to mean "up to the first zero byte".
std::string percent_encode(std::string_view text) {
  const CurlText encoded(curl_easy_escape(nullptr, std::string(text).c_str(), static_cast<int>(text.size())),
                         curl_free);
  return encoded.get();
}

std::string percent_decode(std::string_view text) {
  int size = 0;
  const CurlText decoded(
      curl_easy_unescape(nullptr, std::string(text).c_str(), static_cast<int>(text.size()), &size),
      curl_free);
  return {decoded.get(), static_cast<size_t>(size)};
}

}  // namespace wheelhouse
