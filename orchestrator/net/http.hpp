#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include "os/error.hpp"

#include "os/descriptor.hpp"

namespace wheelhouse {

using HttpHeaders = std::map<std::string, std::string>;

/// Bytes of the two bodies so far. A total is 0 while it is unknown.
struct HttpProgress {
  uint64_t sent = 0;
  uint64_t to_send = 0;
  uint64_t received = 0;
  uint64_t to_receive = 0;
};

/// What libcurl needs to sign a request to S3. Its query must be sorted and encoded as AWS prescribes.
struct AwsSignature {
  std::string region;
  std::string key_id;
  std::string secret;
};

struct HttpRequest {
  std::string method = "GET";
  /// http or https. Credentials in it, or in ~/.netrc, are used and never shown.
  std::string url;
  HttpHeaders headers;
  std::string body;
  /// If set, this file is streamed in place of `body`.
  fs::path body_file;
  /// A signed request follows no redirect.
  std::optional<AwsSignature> signature;

  /// If set, a successful response's body goes here. Any other goes to HttpResponse::body.
  ByteSink sink;
  /// The most that HttpResponse::body may hold; more is an Error.
  size_t memory_limit = size_t{64} << 20;
  std::function<void(const HttpProgress&)> progress;

  /// How long no byte may move. A transfer that moves has no time limit.
  std::chrono::milliseconds stall_timeout = std::chrono::minutes(2);
  /// If empty: http_proxy, https_proxy or all_proxy, in either case. no_proxy holds in any event.
  std::string proxy;
  /// If empty: SSL_CERT_FILE, CURL_CA_BUNDLE, REQUESTS_CA_BUNDLE, or else the system's certificates.
  fs::path ca_file;
};

struct HttpResponse {
  int status = 0;
  /// Who answered, after redirects. It may hold credentials: show it through without_credentials().
  std::string url;
  /// Names are in lower case; a repeated header's values are joined by ", ".
  HttpHeaders headers;
  std::string body;

  bool succeeded() const { return status >= 200 && status < 300; }
  /// Empty if absent.
  std::string header(const std::string& lower_case_name) const;
  /// Throws unless it succeeded: a TransientError for 408, 429 and most of 5xx, else an Error.
  void require_success() const;
};

/// Keeps connections open between requests. For one thread at a time.
class HttpClient {
 public:
  HttpClient();

  /// Returns a response of any status, and never retries (see with_retries). A cut or stalled connection
  /// is a TransientError, Ctrl-C is Interrupted, and what a callback throws passes through.
  ///
  /// It follows redirects with the same method and body (GET after a 303), but never from https to http.
  /// The URL's credentials and the Authorization and Cookie headers stay with the first origin.
  HttpResponse send(const HttpRequest& request);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
};

/// A failure that may not happen a second time: a cut connection, a stall, a busy server.
class TransientError : public Error {
 public:
  using Error::Error;
};

/// What `with_retries` does after a failure: it warns and pauses, or after the last attempt throws an Error.
void wait_to_retry(const TransientError& error, int attempt, int attempts, std::chrono::milliseconds pause);

/// Runs `action` up to `attempts` times while it throws TransientError, each pause four times the one before.
template <typename Action>
auto with_retries(const Action& action, std::chrono::milliseconds pause = std::chrono::milliseconds(300),
                  int attempts = 4) {
  for (int attempt = 1;; ++attempt, pause *= 4) {
    try {
      return action();
    } catch (const TransientError& error) {
      wait_to_retry(error, attempt, attempts, pause);
    }
  }
}

}  // namespace wheelhouse
