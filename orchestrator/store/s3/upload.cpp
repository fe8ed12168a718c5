#include "store/s3/upload.hpp"

#include <random>

#include "os/console.hpp"
#include "os/files.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "store/s3/xml.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kCondition = "If-None-Match";
/// Holds a random mark, by which an upload that got no answer knows its own object.
constexpr const char* kMark = "x-amz-meta-upload";
constexpr uint64_t kMostParts = 10000;

class Upload {
 public:
  Upload(Bucket& bucket, const std::string& key, const fs::path& file, HttpHeaders headers)
      : bucket_(bucket), key_(key), file_(file), headers_(std::move(headers)) {
    std::random_device random;
    headers_[kMark] = fmt::format("{:08x}{:08x}{:08x}", random(), random(), random());
  }

  std::optional<std::string> at_once() {
    return outcome(
        bucket_.send({.method = "PUT", .key = key_, .headers = headers_, .body = read_file(file_)}));
  }

  std::optional<std::string> in_parts() {
    std::optional<std::string> etag;
    // After a conflict with another writer, AWS has the whole upload start again.
    Bucket::persist([&] { etag = attempt_in_parts(); });
    return etag;
  }

 private:
  std::optional<std::string> attempt_in_parts() {
    HttpHeaders headers = headers_;
    headers.erase(kCondition);
    const HttpResponse start =
        bucket_.send({.method = "POST", .key = key_, .query = {{"uploads", ""}}, .headers = headers});
    bucket_.require_success(start, "write", key_);
    const std::string id = XmlElement::parse(start.body)["UploadId"];
    try {
      const HttpResponse response = bucket_.send(completion(id, send_parts(id)));
      std::optional<std::string> etag = outcome(response);
      if (!response.succeeded()) {
        abort(id);
      }
      return etag;
    } catch (const Error&) {
      abort(id);
      throw;
    }
  }

  /// Returns their ETags.
  std::vector<std::string> send_parts(const std::string& id) {
    const uint64_t size = fs::file_size(file_);
    const uint64_t part_size = std::max(kPartSize, size / kMostParts + 1);
    std::vector<std::string> etags;
    BucketRequest request{.method = "PUT", .key = key_, .query = {{"uploadId", id}}};
    const auto send_part = [&] {
      request.query["partNumber"] = std::to_string(etags.size() + 1);
      show_status(fmt::format("uploading {}: {}%", key_, etags.size() * part_size * 100 / size));
      const HttpResponse response = bucket_.send(request);
      bucket_.require_success(response, "write", key_);
      etags.push_back(response.header("etag"));
      request.body.clear();
    };
    stream_file(file_, [&](std::string_view piece) {
      while (!piece.empty()) {
        const size_t taken = std::min<uint64_t>(piece.size(), part_size - request.body.size());
        request.body += piece.substr(0, taken);
        piece.remove_prefix(taken);
        if (request.body.size() == part_size) {
          send_part();
        }
      }
    });
    if (!request.body.empty()) {
      send_part();
    }
    show_status("");
    return etags;
  }

  BucketRequest completion(const std::string& id, const std::vector<std::string>& etags) const {
    BucketRequest request{.method = "POST", .key = key_, .query = {{"uploadId", id}}};
    request.headers = {{"Content-Type", "application/xml"}};
    if (headers_.contains(kCondition)) {
      request.headers[kCondition] = headers_.at(kCondition);
    }
    request.body = "<CompleteMultipartUpload>";
    for (size_t index = 0; index < etags.size(); ++index) {
      request.body +=
          fmt::format("<Part><PartNumber>{}</PartNumber><ETag>{}</ETag></Part>", index + 1, etags[index]);
    }
    request.body += "</CompleteMultipartUpload>";
    return request;
  }

  /// Parts that are left behind are billed.
  void abort(const std::string& id) {
    try {
      bucket_.send_once({.method = "DELETE", .key = key_, .query = {{"uploadId", id}}});
    } catch (const Error& error) {
      warn("the parts of {} stay in the bucket: {}", key_, error.what());
    }
  }

  std::optional<std::string> outcome(const HttpResponse& response) {
    if (response.succeeded()) {
      return response.body.empty() ? response.header("etag") : XmlElement::parse(response.body)["ETag"];
    }
    // Both are also the answer to a repeat of a request that had succeeded.
    const bool is_upload_gone = contains(response.body, "NoSuchUpload");
    if (response.status != 412 && !is_upload_gone) {
      bucket_.require_success(response, "write", key_);
    }
    const HttpResponse there = bucket_.send({.method = "HEAD", .key = key_});
    if (there.header(kMark) == headers_.at(kMark)) {
      return there.header("etag");
    }
    if (is_upload_gone && !(there.succeeded() && headers_.contains(kCondition))) {
      throw TransientError("S3 has dropped the upload of {}", bucket_.name(key_));
    }
    return std::nullopt;
  }

  Bucket& bucket_;
  const std::string& key_;
  const fs::path& file_;
  HttpHeaders headers_;
};

}  // namespace

std::optional<std::string> upload_file(Bucket& bucket, const std::string& key, const fs::path& file,
                                       const HttpHeaders& headers) {
  Upload upload(bucket, key, file, headers);
  return fs::file_size(file) > kPartSize ? upload.in_parts() : upload.at_once();
}

void require_conditional_writes(Bucket& bucket, const std::string& key) {
  const TemporaryFolder folder;
  const fs::path file = folder / "probe";
  write_file(file, "wheelhouse tests on this object that the server keeps to If-None-Match.\n");
  const auto upload = [&] { return Upload(bucket, key, file, {{kCondition, "*"}}); };
  // The first may make it.
  if (const bool is_new = upload().at_once().has_value();
      (is_new && upload().at_once()) || upload().in_parts()) {
    throw Error(
        "the server of {} overwrote an object although If-None-Match forbade it, so two publishers could "
        "change "
        "a published wheel. Nothing was published; use a server or a version that has conditional writes",
        bucket.name());
  }
}

}  // namespace wheelhouse
