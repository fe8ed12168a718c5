#pragma once

#include "store/s3/bucket.hpp"

namespace wheelhouse {

/// A larger file goes up in parts of this size, so that is all the memory it takes.
constexpr uint64_t kPartSize = uint64_t{16} << 20;

/// Writes a file, whole or not at all, and returns the object's ETag. With `If-None-Match: *` among the
/// headers, it gives nothing if someone else has taken the key.
std::optional<std::string> upload_file(Bucket& bucket, const std::string& key, const fs::path& file,
                                       const HttpHeaders& headers);

/// An Error unless the server refuses to overwrite an object when it is told to, in one request and in parts.
/// It tries that on `key`, which it leaves there.
void require_conditional_writes(Bucket& bucket, const std::string& key);

}  // namespace wheelhouse
