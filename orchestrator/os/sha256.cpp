#include "os/sha256.hpp"

#include <fcntl.h>
#include <openssl/evp.h>

#include <array>
#include <boost/algorithm/hex.hpp>

#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {

Digest::Digest(const std::string& algorithm) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  if (!context_ || EVP_DigestInit_ex(context_.get(), EVP_get_digestbyname(algorithm.c_str()), nullptr) != 1) {
    throw Error("OpenSSL cannot compute {}; check its configuration", algorithm);
  }
}

void Digest::update(std::string_view bytes) { EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()); }

std::string Digest::bytes() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (EVP_DigestFinal_ex(context_.get(), digest.data(), &size) != 1) {
    throw Error("OpenSSL cannot compute a hash; check its configuration");
  }
  return {digest.begin(), digest.begin() + size};
}

std::string Digest::hex() { return boost::algorithm::hex_lower(bytes()); }

std::string Digest::base64() {
  const std::string digest = bytes();
  std::array<unsigned char, size_t{2} * EVP_MAX_MD_SIZE> encoded{};
  const int size = EVP_EncodeBlock(encoded.data(), reinterpret_cast<const unsigned char*>(digest.data()),
                                   static_cast<int>(digest.size()));
  return url_safe_base64(std::string(encoded.begin(), encoded.begin() + size));
}

std::string url_safe_base64(std::string_view base64) {
  return replace_all(replace_all(split_once(base64, "=").first, "+", "-"), "/", "_");
}

std::string sha256_of(std::string_view bytes) {
  Sha256 hash;
  hash.update(bytes);
  return hash.hex();
}

std::string sha256_of_file(const fs::path& path) {
  Sha256 hash;
  stream_file(path, [&](std::string_view piece) { hash.update(piece); });
  return hash.hex();
}

std::string copy_and_hash(const fs::path& from, const fs::path& to) {
  const Descriptor output = Descriptor::open(to, O_WRONLY | O_CREAT | O_EXCL);
  Sha256 hash;
  stream_file(from, [&](std::string_view piece) {
    hash.update(piece);
    output.write(piece);
  });
  return hash.hex();
}

}  // namespace wheelhouse
