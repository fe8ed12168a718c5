#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "os/sha256.hpp"

namespace wheelhouse {

/// A row of a RECORD file. A field may be empty.
struct RecordRow {
  std::string path;
  /// "sha256=" and the digest.
  std::string hash;
  std::string size;
};

/// Text that is not CSV with three fields is an Error.
void for_each_record_row(std::string_view text, const std::function<void(const RecordRow&)>& visit);

/// Compares a stream of bytes with a RECORD row's hash.
class RecordHash : public Digest {
 public:
  /// Whether its algorithm is SHA-256 or a stronger one.
  static bool is_strong(std::string_view hash);

  explicit RecordHash(std::string_view strong_hash);

  /// Call it once, at the end.
  bool matches() { return base64() == expected_; }

 private:
  std::string expected_;
};

}  // namespace wheelhouse
