#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "os/error.hpp"

struct evp_md_ctx_st;

namespace wheelhouse {

/// Ask for its result once, at the end.
class Digest {
 public:
  explicit Digest(const std::string& algorithm);

  void update(std::string_view bytes);

  std::string bytes();
  /// In lower case.
  std::string hex();
  /// As a wheel's RECORD has it.
  std::string base64();

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

struct Sha256 : Digest {
  Sha256() : Digest("sha256") {}
};

/// Without padding.
std::string url_safe_base64(std::string_view base64);
std::string sha256_of(std::string_view bytes);
std::string sha256_of_file(const fs::path& path);
/// Makes a new file, and returns the sha256 of the very bytes that it wrote.
std::string copy_and_hash(const fs::path& from, const fs::path& to);

}  // namespace wheelhouse
