#include "store/s3/signed_url.hpp"

#include <fmt/ranges.h>
#include <openssl/hmac.h>

#include "net/http_url.hpp"
#include "os/clock.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Bytes = std::vector<unsigned char>;

Bytes hmac(const Bytes& key, std::string_view text) {
  Bytes code(EVP_MD_get_size(EVP_sha256()));
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(text.data()), text.size(), code.data(), nullptr);
  return code;
}

}  // namespace

std::string canonical_query(const std::map<std::string, std::string>& query) {
  return join(collect(query, [](const auto& pair) { return pair.first + "=" + percent_encode(pair.second); }),
              "&");
}

std::string sign_url(const std::string& method, const std::string& url, const std::string& region,
                     const AwsCredentials& credentials, int seconds) {
  const std::string time = replace_all(replace_all(utc_now(), "-", ""), ":", "");
  const std::string scope = fmt::format("{:.8}/{}/s3/aws4_request", time, region);
  std::map<std::string, std::string> fields = {{"X-Amz-Algorithm", "AWS4-HMAC-SHA256"},
                                               {"X-Amz-Credential", credentials.key_id + "/" + scope},
                                               {"X-Amz-Date", time},
                                               {"X-Amz-Expires", std::to_string(seconds)},
                                               {"X-Amz-SignedHeaders", "host"}};
  if (!credentials.session_token.empty()) {
    fields["X-Amz-Security-Token"] = credentials.session_token;
  }
  const std::string query = canonical_query(fields);
  auto [host, path] = split_once(split_once(url, "://").second, "/");
  // Clients leave a scheme's own port out of the Host header.
  if (const std::string_view usual = url.starts_with("https:") ? ":443" : ":80"; host.ends_with(usual)) {
    host.remove_suffix(usual.size());
  }
  const std::string request =
      fmt::format("{}\n/{}\n{}\nhost:{}\n\nhost\nUNSIGNED-PAYLOAD", method, path, query, host);
  const std::string secret = "AWS4" + credentials.secret;
  Bytes key(secret.begin(), secret.end());
  for (const std::string& part : split(scope, '/')) {
    key = hmac(key, part);
  }
  const Bytes signature =
      hmac(key, fmt::format("AWS4-HMAC-SHA256\n{}\n{}\n{}", time, scope, sha256_of(request)));
  return fmt::format("{}?{}&X-Amz-Signature={:02x}", url, query, fmt::join(signature, ""));
}

}  // namespace wheelhouse
