#pragma once

#include "site/site.hpp"
#include "store/s3/bucket.hpp"

namespace wheelhouse {

/// What `write_site` does, in a bucket: wheels first, and each page after those that it links to. A page is
/// replaced whole, but a tree's pages one by one.
void write_bucket_site(const Listing& listing, Bucket& bucket, const std::string& url,
                       const Coverage& coverage);

}  // namespace wheelhouse
