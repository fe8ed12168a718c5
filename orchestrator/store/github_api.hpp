#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>

#include "net/http.hpp"

namespace wheelhouse {

/// One repository's part of GitHub's REST API, at $GITHUB_API_URL, with $GITHUB_TOKEN or $GH_TOKEN.
class GitHubApi {
 public:
  /// `repository` is "OWNER/NAME".
  explicit GitHubApi(std::string repository);

  const std::string& repository() const { return repository_; }
  bool has_token() const { return !token_.empty(); }
  /// The address of a path such as "/releases" under this repository.
  std::string url(std::string_view path) const;

  /// Adds the token and waits out rate limits. A cut connection or a busy server is a TransientError, and
  /// it is then unknown whether the request took effect.
  HttpResponse send_once(const HttpRequest& request);
  /// The same with retries, for requests that are safe to repeat.
  HttpResponse send(const HttpRequest& request);
  /// For a request that rests on what was just read, and must not be repeated unseen: after the wait, a rate
  /// limit is a TransientError too.
  HttpResponse send_now(const HttpRequest& request);

  /// If the reply is a rate limit, waits for as long as it asks, and returns true.
  bool wait_if_limited(const HttpResponse& response, int earlier_waits) const;

  /// The body of a successful reply. Any other is an Error that says "cannot <action>", why, and what to do.
  nlohmann::json json_of(const HttpResponse& response, std::string_view action) const;
  [[noreturn]] void fail(const HttpResponse& response, std::string_view action) const;

  /// Visits each item of a list, over all its pages. Returns false if GitHub may have kept some back, as it
  /// does beyond the first 1,000 or 10,000 releases.
  bool for_each(std::string_view path, std::string_view action,
                const std::function<void(const nlohmann::json&)>& visit);

  /// Runs `action` while it throws TransientError, for about a quarter of a minute.
  template <typename Action>
  static auto persist(const Action& action) {
    return with_retries(action, std::chrono::milliseconds(50), 6);
  }

 private:
  HttpResponse exchange(HttpRequest request);
  void pace_writes();

  std::string repository_;
  std::string base_;
  std::string token_;
  HttpClient client_;
  std::deque<std::chrono::steady_clock::time_point> recent_writes_;
};

/// Whether GitHub refused because the name or the tag is taken.
bool already_exists(const HttpResponse& response);

}  // namespace wheelhouse
