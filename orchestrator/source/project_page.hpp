#pragma once

#include <string>
#include <string_view>
#include <vector>
#include "net/http.hpp"

namespace wheelhouse {

/// A file on a project's page of a package index.
struct ProjectFile {
  std::string name;
  /// As written, so perhaps relative; without a fragment.
  std::string link;
  /// Both in lower case, and empty if the index gives none.
  std::string sha256;
  std::string metadata_sha256;
  bool yanked = false;
  /// From an HTML page only.
  std::string requires_python;
};

/// Reads PEP 691 JSON or PEP 503 HTML, whichever it is.
std::vector<ProjectFile> parse_project_page(std::string_view page);

/// A request that trusts the certificates that pip does.
HttpRequest index_request(const std::string& url);

/// Reads from a package index by http, https or file://, with retries. What does not exist has status 404,
/// and any other failure is an Error.
HttpResponse read_index_page(const std::string& url, const std::string& accepted_types);

/// `url` is where the page came from, for errors.
std::vector<ProjectFile> links_on(const std::string& url, std::string_view page);

}  // namespace wheelhouse
