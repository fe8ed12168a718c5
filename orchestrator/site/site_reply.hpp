#pragma once

#include <string>
#include <utility>
#include <vector>

#include "os/descriptor.hpp"
#include "site/http_headers.hpp"

namespace wheelhouse {

class Bucket;

/// A request's parts as they were sent; an absent header is empty.
struct SiteRequest {
  std::string method;
  std::string path;
  std::string accept;
  std::string range;
  std::string if_range;
  std::string if_none_match;
  std::string authorization;
};

struct SiteReply {
  unsigned status = 200;
  std::vector<std::pair<std::string, std::string>> headers;
  /// The body is `part` of `file` if that is open, else `text`.
  std::string text;
  Descriptor file;
  ByteRange part;
};

/// Answers from the site as it is now. It gives out no hidden file, and nothing outside `site`.
SiteReply reply_from_site(const fs::path& site, const SiteRequest& request);
/// The same for a site in a bucket. For a wheel it redirects to a signed address there.
SiteReply reply_from_bucket(Bucket& bucket, const SiteRequest& request);

// What the two share.

SiteReply text_reply(unsigned status, std::string_view text);
SiteReply with_header(SiteReply reply, std::string name, std::string value);
/// The location is relative, so it holds behind a proxy that serves the site under a longer path.
SiteReply redirect(const std::string& location);
/// Asks `reply` for a simple page in the form that the client prefers.
SiteReply negotiated_reply(const SiteRequest& request,
                           const std::function<SiteReply(const PageFormat&)>& reply);
/// Asks `reply` only about a request to read a path with no hidden name, and turns its failure into a 500.
SiteReply guarded_reply(const SiteRequest& request, const std::function<SiteReply(const fs::path&)>& reply);

}  // namespace wheelhouse
