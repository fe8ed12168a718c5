#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "net/http.hpp"
#include "store/s3/aws_settings.hpp"

namespace wheelhouse {

struct BucketObject {
  uint64_t size = 0;
  std::string etag;
};

struct BucketRequest {
  std::string method = "GET";
  /// Under the prefix. Nothing for the bucket itself.
  std::optional<std::string> key;
  std::map<std::string, std::string> query;
  HttpHeaders headers;
  std::string body;
  ByteSink sink;
};

/// The objects under one prefix of an S3 bucket. Any thread may use it.
class Bucket {
 public:
  static constexpr std::string_view kScheme = "s3://";

  /// `place` is BUCKET/PREFIX.
  explicit Bucket(std::string_view place);

  /// "s3://BUCKET/PREFIX/KEY".
  std::string name(std::string_view key = "") const;

  /// By key.
  std::map<std::string, BucketObject> list();
  /// Nothing if there is no such object.
  std::optional<std::string> get(const std::string& key);
  /// Gives each byte once, however often the connection is cut. An Error if it is no longer that object.
  void read(const std::string& key, const BucketObject& object, const ByteSink& sink);
  /// Returns its ETag.
  std::string put(const std::string& key, std::string body, const HttpHeaders& headers);
  void remove(const std::string& key);
  /// An address from which anyone can make that request, for some minutes.
  std::string signed_url(const std::string& method, const std::string& key);

  /// What may pass is a TransientError, after which it is unknown whether the request took effect.
  HttpResponse send_once(BucketRequest request);
  /// The same with retries, for requests that are safe to repeat.
  HttpResponse send(const BucketRequest& request);
  /// Runs `action` while it throws TransientError, with the random and growing pauses that AWS asks for.
  static void persist(const std::function<void()>& action);
  /// Unless the reply is a success, an Error that says "cannot <action>", why, and what to do.
  void require_success(const HttpResponse& response, std::string_view action, std::string_view key = "");

 private:
  std::string url_of(const std::optional<std::string>& key, const std::string& region) const;
  std::string region();
  HttpResponse exchange(const HttpRequest& request);

  std::string bucket_;
  /// Empty, or with a slash at its end.
  std::string prefix_;
  AwsSettings settings_;
  /// For the region, which the server may correct, and for the idle connections.
  std::mutex mutex_;
  std::vector<HttpClient> idle_;
};

}  // namespace wheelhouse
