#include "site/site_reply.hpp"

#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// The path within the site; nothing if it has a hidden name, of which ".." is one.
std::optional<fs::path> decode_path(std::string_view encoded) {
  fs::path path;
  for (const std::string& segment : split_words(encoded, "/")) {
    const std::string name = percent_decode(segment);
    if (name.starts_with('.') || name.find('/') != std::string::npos ||
        name.find('\0') != std::string::npos) {
      return std::nullopt;
    }
    path /= name;
  }
  return path;
}

}  // namespace

SiteReply text_reply(unsigned status, std::string_view text) {
  return {status, {{"Content-Type", content_type_of("reply.txt")}}, fmt::format("{}\n", text)};
}

SiteReply with_header(SiteReply reply, std::string name, std::string value) {
  reply.headers.emplace_back(std::move(name), std::move(value));
  return reply;
}

SiteReply redirect(const std::string& location) {
  return with_header(text_reply(301, "Moved"), "Location", location);
}

SiteReply negotiated_reply(const SiteRequest& request,
                           const std::function<SiteReply(const PageFormat&)>& reply) {
  const auto format = negotiate_format(request.accept);
  if (!format) {
    return text_reply(406, "Accept application/vnd.pypi.simple.v1+json, its +html form, or text/html");
  }
  return with_header(reply(*format), "Vary", "Accept");
}

SiteReply guarded_reply(const SiteRequest& request, const std::function<SiteReply(const fs::path&)>& reply) {
  if (request.method != "GET" && request.method != "HEAD") {
    return with_header(text_reply(405, "This index is read-only"), "Allow", "GET, HEAD");
  }
  try {
    const auto path = decode_path(request.path);
    return path ? reply(*path) : text_reply(404, "Not found");
  } catch (const std::exception& error) {
    warn(error.what());
    return text_reply(500, "The server cannot read this file; its log says why");
  }
}

}  // namespace wheelhouse
