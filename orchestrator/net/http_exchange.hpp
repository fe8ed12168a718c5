#pragma once

#include "net/http.hpp"

// The inside of HttpClient.

namespace wheelhouse {

/// One request and its response on a libcurl handle, with no redirect followed.
HttpResponse exchange_once(void* curl, const HttpRequest& request);

/// Without credentials, and without the query, where signed URLs keep theirs.
std::string shown_address(std::string_view url);

}  // namespace wheelhouse
