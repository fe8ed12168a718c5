#include "site/access_token.hpp"

#include <openssl/evp.h>

#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string from_base64(std::string_view text) {
  std::string bytes(text.size() + 1, '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  // Padding comes out as zero bytes.
  return size < 0 ? "" : bytes.substr(0, bytes.find('\0'));
}

bool grants_access(std::string_view authorization, const std::string& token) {
  const auto [scheme, value] = split_once(authorization, " ");
  std::string given(to_lower(scheme) == "bearer" ? trim(value) : "");
  if (to_lower(scheme) == "basic") {
    const std::string pair = from_base64(trim(value));
    const auto [user, password] = split_once(pair, ":");
    given = password.empty() ? user : password;
  }
  // The time that comparing hashes takes says nothing of the token.
  return sha256_of(given) == sha256_of(token);
}

}  // namespace

SiteServer::Responder asking_for_token(const fs::path& file, SiteServer::Responder respond) {
  std::string token(trim(read_file(file)));
  if (token.empty() || !is_made_of(token, "-_.~+/=")) {
    throw Error(
        "{} must hold one word of ASCII letters, digits and -_.~+/=; `openssl rand -hex 20` makes one",
        display_path(file));
  }
  return [token = std::move(token), respond = std::move(respond)](const SiteRequest& request) {
    return grants_access(request.authorization, token)
               ? respond(request)
               : with_header(text_reply(401, "This index needs its token, as the password"),
                             "WWW-Authenticate", R"(Basic realm="wheelhouse")");
  };
}

}  // namespace wheelhouse
