#pragma once

#include <map>
#include <string>

#include "store/s3/aws_settings.hpp"

namespace wheelhouse {

/// Sorted and encoded as AWS's signatures need it.
std::string canonical_query(const std::map<std::string, std::string>& query);

/// Puts a signature (version 4) into the query of `url`, which has none yet. libcurl signs only in headers.
std::string sign_url(const std::string& method, const std::string& url, const std::string& region,
                     const AwsCredentials& credentials, int seconds);

}  // namespace wheelhouse
