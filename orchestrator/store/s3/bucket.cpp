#include "store/s3/bucket.hpp"

#include <random>

#include "net/http_url.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "store/s3/signed_url.hpp"
#include "store/s3/xml.hpp"

namespace wheelhouse {
namespace {

constexpr int kMostRequests = 8;
constexpr unsigned kFirstPauseMilliseconds = 100;
constexpr int kSecondsOfSignedUrl = 600;

XmlElement error_in(const HttpResponse& response) {
  // A request that takes long gets its 200 first, and may then still fail.
  const XmlElement body = contains(response.body.substr(0, 1000), "<Error>")
                              ? XmlElement::parse(trim(response.body))
                              : XmlElement();
  return body.name == "Error" ? body : XmlElement();
}

bool may_pass(int status, std::string_view code) {
  return status == 408 || status == 429 || (status >= 500 && status != 501) ||
         is_one_of(code, {"ConditionalRequestConflict", "InternalError", "OperationAborted", "RequestTimeout",
                          "SlowDown", "XAmzContentSHA256Mismatch"});
}

std::string_view advice(int status, std::string_view code, bool is_signed) {
  if (code == "NoSuchBucket") {
    return ". Create the bucket, or check its name and AWS_ENDPOINT_URL";
  }
  if (code == "RequestTimeTooSkewed") {
    return ". Set this machine's clock";
  }
  if (status != 401 && status != 403) {
    return "";
  }
  return is_signed
             ? ". Check the credentials, and that they may list, read and, to publish, write there"
             : ". There are no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE";
}

}  // namespace

Bucket::Bucket(std::string_view place) : bucket_(split_once(place, "/").first) {
  if (bucket_.empty() || !is_made_of(bucket_, ".-_") || !is_alphanumeric(bucket_.front())) {
    throw UsageError("'{}' is not a bucket; the form is s3://BUCKET/PREFIX",
                     without_credentials(std::string(kScheme).append(place)));
  }
  for (const std::string& folder : split_words(split_once(place, "/").second, "/")) {
    if (folder == "." || folder == "..") {
      throw UsageError("s3://{} has '{}' in it, which S3 does not resolve; write the prefix itself", place,
                       folder);
    }
    prefix_ += folder + "/";
  }
}

std::string Bucket::name(std::string_view key) const {
  const std::string whole = fmt::format("{}{}/{}{}", kScheme, bucket_, prefix_, key);
  return key.empty() ? whole.substr(0, whole.size() - 1) : whole;
}

std::string Bucket::region() {
  const std::scoped_lock lock(mutex_);
  return settings_.region;
}

std::string Bucket::url_of(const std::optional<std::string>& key, const std::string& region) const {
  const std::string path = key ? replace_all(percent_encode(prefix_ + *key), "%2F", "/") : "";
  if (!settings_.endpoint.empty()) {
    return fmt::format("{}/{}/{}", settings_.endpoint, bucket_, path);
  }
  const std::string host =
      fmt::format("s3.{}.amazonaws.com{}", region, region.starts_with("cn-") ? ".cn" : "");
  // AWS's certificate does not cover a host name with further dots.
  return is_made_of(bucket_, "-") ? fmt::format("https://{}.{}/{}", bucket_, host, path)
                                  : fmt::format("https://{}/{}/{}", host, bucket_, path);
}

HttpResponse Bucket::exchange(const HttpRequest& request) {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    idle_.emplace_back();
  }
  HttpClient client = std::move(idle_.back());
  idle_.pop_back();
  lock.unlock();
  HttpResponse response = client.send(request);
  lock.lock();
  idle_.push_back(std::move(client));
  return response;
}

HttpResponse Bucket::send_once(BucketRequest request) {
  const std::string own_region = region();
  HttpRequest http{.method = request.method,
                   .url = url_of(request.key, own_region) + (request.query.empty() ? "" : "?") +
                          canonical_query(request.query),
                   .headers = std::move(request.headers),
                   .body = std::move(request.body),
                   .sink = request.sink,
                   .ca_file = settings_.ca_file};
  if (const AwsCredentials credentials = settings_.credentials(); !credentials.key_id.empty()) {
    http.signature = {own_region, credentials.key_id, credentials.secret};
    // The server checks the body against this.
    http.headers["x-amz-content-sha256"] = sha256_of(http.body);
    if (!credentials.session_token.empty()) {
      http.headers["x-amz-security-token"] = credentials.session_token;
    }
  }
  if (request.method == "PUT" || request.method == "POST") {
    http.headers.emplace("Content-Type", "application/octet-stream");
  }
  HttpResponse response = exchange(http);
  if (response.succeeded() && request.method != "POST") {
    return response;
  }
  const XmlElement error = error_in(response);
  const std::string place = name(request.key.value_or(""));
  const std::string right_region =
      error["Region"].empty() ? response.header("x-amz-bucket-region") : error["Region"];
  if (is_one_of(std::to_string(response.status), {"301", "307", "400"}) && !right_region.empty() &&
      right_region != own_region && is_made_of(right_region, "-_")) {
    const std::scoped_lock lock(mutex_);
    settings_.region = right_region;
    throw TransientError("{} is in the region {}, which AWS_REGION should name", name(), right_region);
  }
  if (may_pass(response.status, error["Code"])) {
    throw TransientError("S3 answered {} {} to {} {}", response.status, error["Code"], request.method, place);
  }
  response.status = response.succeeded() && !error.name.empty() ? 400 : response.status;
  return response;
}

void Bucket::persist(const std::function<void()>& action) {
  for (int attempt = 1;; ++attempt) {
    try {
      action();
      return;
    } catch (const TransientError& error) {
      std::random_device random;
      wait_to_retry(error, attempt, kMostRequests,
                    std::chrono::milliseconds(random() % (kFirstPauseMilliseconds << attempt)));
    }
  }
}

HttpResponse Bucket::send(const BucketRequest& request) {
  HttpResponse response;
  persist([&] { response = send_once(request); });
  return response;
}

void Bucket::require_success(const HttpResponse& response, std::string_view action, std::string_view key) {
  if (response.succeeded()) {
    return;
  }
  // Its other fields may repeat the request, with the session token.
  const XmlElement error = error_in(response);
  throw Error("cannot {} {}: S3 answered {} {}{}{:.300}{}", action, name(key), response.status, error["Code"],
              error["Message"].empty() ? "" : ": ", split_once(error["Message"] + " ", ". ").first,
              advice(response.status, error["Code"], !settings_.credentials().key_id.empty()));
}

std::map<std::string, BucketObject> Bucket::list() {
  std::map<std::string, BucketObject> objects;
  BucketRequest request{.query = {{"encoding-type", "url"}, {"list-type", "2"}, {"prefix", prefix_}}};
  while (true) {
    const HttpResponse response = send(request);
    require_success(response, "list");
    const XmlElement page = XmlElement::parse(response.body);
    if (page.name != "ListBucketResult") {
      throw Error("cannot list {}: the reply is no list of objects; is AWS_ENDPOINT_URL right?", name());
    }
    const bool is_encoded = page["EncodingType"] == "url";
    for (const XmlElement& item : page.children) {
      const std::string key = is_encoded ? percent_decode(replace_all(item["Key"], "+", " ")) : item["Key"];
      if (item.name == "Contents" && key.starts_with(prefix_)) {
        objects[key.substr(prefix_.size())] = {parse_unsigned(item["Size"]).value_or(0), item["ETag"]};
      }
    }
    if (page["IsTruncated"] != "true") {
      return objects;
    }
    const std::string next = page["NextContinuationToken"];
    if (next.empty() || std::exchange(request.query["continuation-token"], next) == next) {
      throw Error("cannot list {}: the server gives only a part of it, and no way to the rest", name());
    }
  }
}

std::optional<std::string> Bucket::get(const std::string& key) {
  HttpResponse response = send({.key = key});
  if (error_in(response)["Code"] == "NoSuchKey" && response.status == 404) {
    return std::nullopt;
  }
  require_success(response, "read", key);
  return std::move(response.body);
}

void Bucket::read(const std::string& key, const BucketObject& object, const ByteSink& sink) {
  uint64_t delivered = 0;
  const ByteSink take = [&](std::string_view piece) {
    delivered += piece.size();
    if (delivered > object.size) {
      throw Error("{} is larger than the listing says", name(key));
    }
    sink(piece);
  };
  persist([&] {
    BucketRequest request{.key = key, .headers = {{"If-Match", object.etag}}, .sink = take};
    if (delivered > 0) {
      request.headers["Range"] = fmt::format("bytes={}-", delivered);
    }
    if (delivered < object.size) {
      require_success(send_once(request), "read", key);
    }
    if (delivered < object.size) {
      throw TransientError("the download of {} ended early", name(key));
    }
  });
}

std::string Bucket::put(const std::string& key, std::string body, const HttpHeaders& headers) {
  const HttpResponse response =
      send({.method = "PUT", .key = key, .headers = headers, .body = std::move(body)});
  require_success(response, "write", key);
  return response.header("etag");
}

void Bucket::remove(const std::string& key) {
  require_success(send({.method = "DELETE", .key = key}), "delete", key);
}

std::string Bucket::signed_url(const std::string& method, const std::string& key) {
  const std::string own_region = region();
  const AwsCredentials credentials = settings_.credentials();
  const std::string url = url_of(key, own_region);
  return credentials.key_id.empty() ? url
                                    : sign_url(method, url, own_region, credentials, kSecondsOfSignedUrl);
}

}  // namespace wheelhouse
