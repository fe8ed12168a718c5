#include "net/http_exchange.hpp"

#include <curl/curl.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <exception>

#include "net/http_url.hpp"
#include "os/environment.hpp"
#include "os/interrupt.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kLargestHeaders = size_t{256} << 10;
constexpr uint64_t kLargestDownload = uint64_t{16} << 30;

constexpr std::array kPassingFailures = {
    CURLE_COULDNT_CONNECT, CURLE_COULDNT_RESOLVE_HOST, CURLE_COULDNT_RESOLVE_PROXY, CURLE_GOT_NOTHING,
    CURLE_HTTP2,           CURLE_HTTP2_STREAM,         CURLE_OPERATION_TIMEDOUT,    CURLE_PARTIAL_FILE,
    CURLE_RECV_ERROR,      CURLE_SEND_ERROR,           CURLE_SSL_CONNECT_ERROR};

/// A libcurl that came in the wheel knows only where its own distribution keeps the certificates.
std::string ca_file_of_another_distribution() {
  std::error_code absent;
  if (const char* own = curl_version_info(CURLVERSION_NOW)->cainfo;
      own == nullptr || fs::exists(own, absent)) {
    return "";
  }
  for (const char* file : {"/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",
                           "/etc/ssl/certs/ca-certificates.crt", "/etc/ssl/cert.pem"}) {
    if (fs::exists(file, absent)) {
      return file;
    }
  }
  return "";
}

std::string ca_file_for(const HttpRequest& request) {
  std::string file = request.ca_file;
  for (const char* name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE"}) {
    if (file.empty()) {
      file = environment_variable(name).value_or("");
    }
  }
  return file.empty() ? ca_file_of_another_distribution() : file;
}

// libcurl reads every proxy variable itself except HTTP_PROXY, which pip and uv honour.
std::string proxy_for(const HttpRequest& request) {
  if (request.proxy.empty() && request.url.starts_with("http:") && !environment_variable("http_proxy")) {
    return environment_variable("HTTP_PROXY").value_or("");
  }
  return request.proxy;
}

class Exchange {
 public:
  Exchange(CURL* curl, const HttpRequest& request) : curl_(curl), request_(request) {
    curl_easy_reset(curl_);
    set_connection();
    set_signature();
    set_headers();
    set_method_and_body();
    set_callbacks();
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;
  ~Exchange() { curl_easy_reset(curl_); }

  HttpResponse perform() {
    const CURLcode code = curl_easy_perform(curl_);
    if (failure_) {
      std::rethrow_exception(failure_);
    }
    if (code != CURLE_OK) {
      throw_failure(code);
    }
    response_.url = request_.url;
    return std::move(response_);
  }

 private:
  template <typename Value>
  void set(CURLoption option, Value value) {
    curl_easy_setopt(curl_, option, value);
  }

  void set_connection() {
    set(CURLOPT_URL, request_.url.c_str());
    set(CURLOPT_PROTOCOLS_STR, "http,https");
    set(CURLOPT_USERAGENT, "wheelhouse");
    set(CURLOPT_NETRC, static_cast<long>(CURL_NETRC_OPTIONAL));
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    set(CURLOPT_ERRORBUFFER, error_text_.data());
    if (const std::string proxy = proxy_for(request_); !proxy.empty()) {
      set(CURLOPT_PROXY, proxy.c_str());
    }
    if (const std::string file = ca_file_for(request_); !file.empty()) {
      set(CURLOPT_CAINFO, file.c_str());
      set(CURLOPT_PROXY_CAINFO, file.c_str());
    }
    if (const auto folder = environment_variable("SSL_CERT_DIR")) {
      set(CURLOPT_CAPATH, folder->c_str());
    }
  }

  void set_signature() {
    if (const std::optional<AwsSignature>& signature = request_.signature) {
      set(CURLOPT_NETRC, static_cast<long>(CURL_NETRC_IGNORED));
      set(CURLOPT_AWS_SIGV4, fmt::format("aws:amz:{}:s3", signature->region).c_str());
      set(CURLOPT_USERNAME, signature->key_id.c_str());
      set(CURLOPT_PASSWORD, signature->secret.c_str());
    }
  }

  void set_headers() {
    for (const auto& [name, value] : request_.headers) {
      const std::string line = fmt::format("{}: {}", name, value);
      if (line.find_first_of("\r\n") != std::string::npos) {
        throw Error("the {} header for {} has a line break in it", name, shown_address(request_.url));
      }
      headers_.reset(curl_slist_append(headers_.release(), line.c_str()));
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    // Not for downloads: some servers call a .tar.gz "gzip-encoded", and its hash is of the packed bytes.
    if (!request_.sink) {
      set(CURLOPT_ACCEPT_ENCODING, "");
    }
  }

  void set_method_and_body() {
    const std::string& method = request_.method;
    set(CURLOPT_CUSTOMREQUEST, method.c_str());
    if (method == "HEAD") {
      set(CURLOPT_NOBODY, 1L);
    } else if (!request_.body_file.empty()) {
      file_ = Descriptor::open(request_.body_file, O_RDONLY);
      set(CURLOPT_UPLOAD, 1L);
      set(CURLOPT_INFILESIZE_LARGE, static_cast<curl_off_t>(fs::file_size(request_.body_file)));
    } else if (!request_.body.empty() || method == "POST" || method == "PUT" || method == "PATCH") {
      set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(request_.body.size()));
      set(CURLOPT_POSTFIELDS, request_.body.data());
    }
  }

  void set_callbacks() {
    for (const CURLoption option :
         {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_READDATA, CURLOPT_SEEKDATA, CURLOPT_XFERINFODATA}) {
      set(option, this);
    }
    set(CURLOPT_HEADERFUNCTION, &on_bytes<&Exchange::take_header>);
    set(CURLOPT_WRITEFUNCTION, &on_bytes<&Exchange::take_body>);
    set(CURLOPT_READFUNCTION, &on_read);
    set(CURLOPT_SEEKFUNCTION, &on_seek);
    set(CURLOPT_XFERINFOFUNCTION, &on_progress);
    set(CURLOPT_NOPROGRESS, 0L);
  }

  /// Exceptions must not cross libcurl, so the first is kept until it returns.
  template <typename Action>
  bool guarded(const Action& action) {
    try {
      if (!failure_) {
        action();
      }
    } catch (...) {
      failure_ = std::current_exception();
    }
    return !failure_;
  }

  template <void (Exchange::*Take)(std::string_view)>
  static size_t on_bytes(const char* bytes, size_t /*one*/, size_t size, Exchange* self) {
    return self->guarded([&] { (self->*Take)({bytes, size}); }) ? size : 0;
  }

  static size_t on_read(char* buffer, size_t /*one*/, size_t size, Exchange* self) {
    const ssize_t count = read(self->file_.number(), buffer, size);
    if (count < 0) {
      self->guarded([&] { throw_errno("read", self->request_.body_file); });
      return CURL_READFUNC_ABORT;
    }
    return static_cast<size_t>(count);
  }

  static int on_seek(Exchange* self, curl_off_t offset, int whence) {
    return lseek(self->file_.number(), offset, whence) < 0 ? CURL_SEEKFUNC_FAIL : CURL_SEEKFUNC_OK;
  }

  static int on_progress(Exchange* self, curl_off_t to_receive, curl_off_t received, curl_off_t to_send,
                         curl_off_t sent) {
    const HttpProgress progress{static_cast<uint64_t>(sent), static_cast<uint64_t>(to_send),
                                static_cast<uint64_t>(received), static_cast<uint64_t>(to_receive)};
    return self->guarded([&] { self->take_progress(progress); }) ? 0 : 1;
  }

  void take_header(std::string_view line) {
    header_bytes_ += line.size();
    if (header_bytes_ > kLargestHeaders) {
      throw Error("{} sent more than {} KiB of headers", shown_address(request_.url), kLargestHeaders >> 10);
    }
    if (line.starts_with("HTTP/")) {
      // An interim response, such as 100 Continue, may have come before.
      response_.headers.clear();
      response_.status =
          static_cast<int>(parse_unsigned(split_once(line, " ").second.substr(0, 3)).value_or(0));
    } else if (contains(line, ":")) {
      const auto [name, value] = split_once(line, ":");
      std::string& values = response_.headers[to_lower(name)];
      values += fmt::format("{}{}", values.empty() ? "" : ", ", trim(value));
    }
  }

  void take_body(std::string_view bytes) {
    if (request_.sink && response_.succeeded()) {
      request_.sink(bytes);
    } else if (response_.body.size() + bytes.size() <= request_.memory_limit) {
      response_.body += bytes;
    } else {
      throw Error("{} sent more than the {} bytes that such an answer may have", shown_address(request_.url),
                  request_.memory_limit);
    }
  }

  void take_progress(const HttpProgress& progress) {
    throw_if_interrupted();
    if (std::max(progress.received, progress.to_receive) > kLargestDownload) {
      throw Error("{} is larger than {} GiB, the limit for a download", shown_address(request_.url),
                  kLargestDownload >> 30);
    }
    if (progress.sent + progress.received != bytes_moved_) {
      bytes_moved_ = progress.sent + progress.received;
      last_movement_ = Clock::now();
      if (request_.progress) {
        request_.progress(progress);
      }
    } else if (Clock::now() - last_movement_ > request_.stall_timeout) {
      throw TransientError("{} stalled: nothing moved for {:g} s", shown_address(request_.url),
                           std::chrono::duration<double>(request_.stall_timeout).count());
    }
  }

  [[noreturn]] void throw_failure(CURLcode code) const {
    std::string cause = error_text_[0] == '\0' ? curl_easy_strerror(code) : error_text_.data();
    if (contains(cause, "@")) {
      // libcurl quotes a proxy's address whole, password included, when it cannot parse it.
      cause = curl_easy_strerror(code);
    }
    if (code == CURLE_PEER_FAILED_VERIFICATION) {
      cause += "; if a private authority signed it, point SSL_CERT_FILE at its certificate";
    }
    const std::string message =
        fmt::format("{} {} failed: {}", request_.method, shown_address(request_.url), cause);
    if (std::ranges::count(kPassingFailures, code) > 0) {
      throw TransientError("{}", message);
    }
    const Error error("{}", message);
    throw code == CURLE_PEER_FAILED_VERIFICATION ? error.see("ssl-certificate-problem") : error;
  }

  CURL* curl_;
  const HttpRequest& request_;
  HttpResponse response_;
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
  Descriptor file_;
  std::array<char, CURL_ERROR_SIZE> error_text_{};
  std::exception_ptr failure_;
  size_t header_bytes_ = 0;
  uint64_t bytes_moved_ = 0;
  Clock::time_point last_movement_ = Clock::now();
};

}  // namespace

HttpResponse exchange_once(void* curl, const HttpRequest& request) {
  return Exchange(curl, request).perform();
}

std::string shown_address(std::string_view url) {
  return std::string(split_once(without_credentials(url), "?").first);
}

}  // namespace wheelhouse
