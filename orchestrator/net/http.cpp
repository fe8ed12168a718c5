#include "net/http.hpp"

#include <curl/curl.h>

#include <thread>

#include "net/http_exchange.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/interrupt.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr int kMostRedirects = 10;

CURL* new_handle() {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = started == CURLE_OK ? curl_easy_init() : nullptr;
  if (handle == nullptr) {
    throw Error("cannot start libcurl");
  }
  return handle;
}

bool is_redirect(const HttpResponse& response) {
  const int status = response.status;
  return (status == 301 || status == 302 || status == 303 || status == 307 || status == 308) &&
         response.headers.contains("location");
}

// libcurl could follow redirects itself, but which credentials it passes on differs between its versions.
void follow_redirect(HttpRequest& request, const HttpResponse& response) {
  const std::string next = resolve_url(request.url, response.header("location"));
  if (to_lower(request.url).starts_with("https:") && !next.starts_with("https:")) {
    throw Error("{} redirects to an address without encryption, which is not followed",
                without_credentials(request.url));
  }
  if (!same_origin(request.url, next)) {
    std::erase_if(request.headers, [](const auto& header) {
      const std::string name = to_lower(header.first);
      return name == "authorization" || name == "cookie";
    });
  }
  if (response.status == 303 && request.method != "HEAD") {
    request.method = "GET";
    request.body.clear();
    request.body_file.clear();
  }
  request.url = next;
}

}  // namespace

std::string HttpResponse::header(const std::string& lower_case_name) const {
  const auto found = headers.find(lower_case_name);
  return found == headers.end() ? "" : found->second;
}

void HttpResponse::require_success() const {
  if (succeeded()) {
    return;
  }
  const std::string message = fmt::format("{} answered with HTTP status {}", shown_address(url), status);
  if (status == 408 || status == 429 || (status >= 500 && status != 501)) {
    throw TransientError("{}", message);
  }
  const bool denied = status == 401 || status == 403;
  throw Error("{}{}", message, denied ? "; check the credentials for it, in the URL or in ~/.netrc" : "");
}

HttpClient::HttpClient() : handle_(new_handle(), curl_easy_cleanup) {}

HttpResponse HttpClient::send(const HttpRequest& request) {
  HttpRequest current = request;
  for (int redirects = 0; redirects <= kMostRedirects; ++redirects) {
    HttpResponse response = exchange_once(handle_.get(), current);
    detail(fmt::format("{} {}: {}", current.method, shown_address(current.url), response.status));
    if (!is_redirect(response) || request.signature) {
      return response;
    }
    follow_redirect(current, response);
  }
  throw Error("{} redirects more than {} times", shown_address(request.url), kMostRedirects);
}

void wait_to_retry(const TransientError& error, int attempt, int attempts, std::chrono::milliseconds pause) {
  if (attempt == attempts) {
    throw Error("{} (tried {} times)", error.what(), attempts);
  }
  warn("{}; trying again", error.what());
  std::this_thread::sleep_for(pause);
  throw_if_interrupted();
}

}  // namespace wheelhouse
