#pragma once

#include <map>
#include <string>

#include "config/config.hpp"

// A release of wheelhouse itself has the program for each CPU, and a SHA256SUMS that lists those files.

namespace wheelhouse {

std::string release_program_url(const GitHubSettings& settings, const std::string& arch);

/// The sha256 of the program for each CPU that the release of `program_ref` has.
std::map<std::string, std::string> fetch_release_hashes(const GitHubSettings& settings);

}  // namespace wheelhouse
