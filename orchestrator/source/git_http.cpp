#include "source/git_http.hpp"

#include <fcntl.h>
#include <git2/sys/transport.h>
#include <unistd.h>

#include <optional>

#include "net/http_url.hpp"
#include "os/mapped_file.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kListingPath = "/info/refs?service=git-upload-pack";

/// The URL with the credentials that git's helpers hold for it, if they hold any. Nobody is prompted.
std::optional<std::string> with_stored_credentials(const std::string& url) {
  Process helper{.arguments = {"sh", "-c", R"(printf 'url=%s\n\n' "$REMOTE" | git credential fill)"},
                 .timeout = std::chrono::minutes(1)};
  helper.environment["REMOTE"] = url;
  helper.environment["GIT_TERMINAL_PROMPT"] = "0";
  helper.environment["GIT_ASKPASS"] = "";
  std::map<std::string, std::string> fields;
  for (const std::string& line : split(capture_output(helper).out, '\n')) {
    const auto [name, value] = split_once(line, "=");
    fields[std::string(name)] = percent_encode(value);
  }
  if (!fields.contains("password")) {
    return std::nullopt;
  }
  const std::string bare = without_credentials(url);
  const auto [scheme, rest] = split_once(bare, "://");
  return fmt::format("{}://{}:{}@{}", scheme, fields["username"], fields["password"], rest);
}

}  // namespace

/// One request and its response. libgit2 writes all of the one before it reads any of the other.
struct GitHttp::Stream : git_smart_subtransport_stream {
  Stream(git_smart_subtransport* parent, GitHttp& owner)
      : git_smart_subtransport_stream{parent, on_read, on_write, on_free}, http(owner) {}

  size_t read_response(char* buffer, size_t size) {
    if (wants.empty() && !pack.is_open()) {
      const size_t count = listing.copy(buffer, size, listing_offset);
      listing_offset += count;
      return count;
    }
    if (!pack.is_open()) {
      pack = http.upload_pack(std::exchange(wants, {}));
    }
    const ssize_t count = ::read(pack.number(), buffer, size);
    if (count < 0) {
      throw_errno("read a download in", http.spool_folder_);
    }
    return static_cast<size_t>(count);
  }

  static int on_read(git_smart_subtransport_stream* stream, char* buffer, size_t size, size_t* count) {
    auto* self = static_cast<Stream*>(stream);
    try {
      *count = self->read_response(buffer, size);
      return 0;
    } catch (...) {
      self->http.failure_ = std::current_exception();
      return GIT_EUSER;
    }
  }

  static int on_write(git_smart_subtransport_stream* stream, const char* bytes, size_t size) {
    static_cast<Stream*>(stream)->wants.append(bytes, size);
    return 0;
  }

  static void on_free(git_smart_subtransport_stream* stream) { delete static_cast<Stream*>(stream); }

  GitHttp& http;
  std::string listing;
  size_t listing_offset = 0;
  std::string wants;
  Descriptor pack;
};

struct GitHttp::Subtransport : git_smart_subtransport {
  explicit Subtransport(GitHttp& owner) : git_smart_subtransport{on_action, on_close, on_free}, http(owner) {}

  static int on_action(git_smart_subtransport_stream** out, git_smart_subtransport* transport,
                       const char* url, git_smart_service_t service) {
    GitHttp& owner = static_cast<Subtransport*>(transport)->http;
    try {
      auto stream = std::make_unique<Stream>(transport, owner);
      if (service == GIT_SERVICE_UPLOADPACK_LS) {
        stream->listing = owner.list_refs(url);
      }
      *out = stream.release();
      return 0;
    } catch (...) {
      owner.failure_ = std::current_exception();
      return GIT_EUSER;
    }
  }

  static int on_close(git_smart_subtransport* /*transport*/) { return 0; }
  static void on_free(git_smart_subtransport* transport) { delete static_cast<Subtransport*>(transport); }

  GitHttp& http;
};

GitHttp::GitHttp(const GitConfig& config, fs::path spool_folder) : spool_folder_(std::move(spool_folder)) {
  // Some hosts speak git's protocol only to a client whose name starts so.
  base_.headers["User-Agent"] = "git/2.0 (wheelhouse)";
  base_.proxy = config_value(config, "http.proxy");
  base_.ca_file = environment_variable("GIT_SSL_CAINFO").value_or(config_value(config, "http.sslCAInfo"));
}

int GitHttp::make_transport(git_transport** transport, git_remote* remote) {
  const auto create = [](git_smart_subtransport** out, git_transport* /*owner*/, void* self) {
    *out = new Subtransport(*static_cast<GitHttp*>(self));
    return 0;
  };
  git_smart_subtransport_definition definition{.callback = create, .rpc = 1, .param = this};
  return git_transport_smart(transport, remote, &definition);
}

void GitHttp::rethrow_failure() const {
  if (failure_) {
    std::rethrow_exception(failure_);
  }
}

std::string GitHttp::list_refs(const std::string& url) {
  const auto ask = [&](const std::string& repository) {
    HttpRequest request = base_;
    request.url = repository.substr(0, repository.find_last_not_of('/') + 1).append(kListingPath);
    return client_.send(request);
  };
  const auto repository_of = [](const HttpResponse& answer) {
    return answer.url.substr(0, answer.url.rfind("/info/refs"));
  };

  HttpResponse response = ask(url);
  if (response.status == 401) {
    if (const auto authorised = with_stored_credentials(repository_of(response))) {
      response = ask(*authorised);
    }
  }
  if (response.status == 401 || response.status == 403 || response.status == 404) {
    throw Error(
        "{} does not exist or is private (HTTP status {}); check the address, or give credentials through "
        "a git credential helper or ~/.netrc",
        without_credentials(url), response.status);
  }
  response.require_success();
  if (!response.header("content-type").starts_with("application/x-git-upload-pack-advertisement")) {
    throw Error("{} answers, but not as a git server; use the address that `git clone` takes",
                without_credentials(url));
  }
  base_.url = repository_of(response);
  return std::move(response.body);
}

Descriptor GitHttp::upload_pack(std::string wants) {
  Descriptor spool = open_nameless_file(spool_folder_);
  HttpRequest request = base_;
  request.method = "POST";
  request.url += "/git-upload-pack";
  request.headers["Content-Type"] = "application/x-git-upload-pack-request";
  request.headers["Accept"] = "application/x-git-upload-pack-result";
  request.body = std::move(wants);
  request.sink = [&](std::string_view bytes) { spool.write(bytes); };
  client_.send(request).require_success();
  lseek(spool.number(), 0, SEEK_SET);
  return spool;
}

}  // namespace wheelhouse
