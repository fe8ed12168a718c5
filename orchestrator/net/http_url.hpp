#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/error.hpp"

namespace wheelhouse {

/// The URL without its "user:password@", fit to show or record. Text that is no URL comes back as it is.
std::string without_credentials(std::string_view url);

/// Whether scheme, host and port agree, which is how far credentials may travel.
bool same_origin(const std::string& first, const std::string& second);

/// Where a link or a redirect at `base` leads. It has the credentials of `base` only at the same origin.
std::string resolve_url(const std::string& base, const std::string& reference);

std::string file_url(const fs::path& path);
/// What a file:// URL names. Nothing for any other URL.
std::optional<fs::path> local_path(const std::string& url);

/// Leaves only RFC 3986's unreserved characters as they are.
std::string percent_encode(std::string_view text);
std::string percent_decode(std::string_view text);

}  // namespace wheelhouse
