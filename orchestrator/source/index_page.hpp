#pragma once

#include <string>

#include "net/http.hpp"
#include "source/project_page.hpp"

namespace wheelhouse {

/// A request that trusts the certificates that pip does.
HttpRequest index_request(const std::string& url);

/// Reads from a package index by http, https or file://, with retries. What does not exist has status 404,
/// and any other failure is an Error.
HttpResponse read_index_page(const std::string& url, const std::string& accepted_types);

/// `url` is where the page came from, for errors.
std::vector<ProjectFile> links_on(const std::string& url, std::string_view page);

}  // namespace wheelhouse
