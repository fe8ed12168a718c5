#pragma once

#include <string>
#include <utility>
#include <vector>

#include "os/descriptor.hpp"
#include "site/http_headers.hpp"

namespace wheelhouse {

/// A request's parts as they were sent; an absent header is empty.
struct SiteRequest {
  std::string method;
  std::string path;
  std::string accept;
  std::string range;
  std::string if_range;
  std::string if_none_match;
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

}  // namespace wheelhouse
