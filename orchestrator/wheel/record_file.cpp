#include "wheel/record_file.hpp"

#include <openssl/evp.h>

#include "os/error.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// Takes a field from the front of `text`, and leaves the comma or line end after it.
std::string take_field(std::string_view& text) {
  std::string field;
  for (bool is_quoted = false; !text.empty(); text.remove_prefix(1)) {
    const char next = text.front();
    if (is_quoted && text.starts_with("\"\"")) {
      field += '"';
      text.remove_prefix(1);
    } else if (next == '"' && (is_quoted || field.empty())) {
      is_quoted = !is_quoted;
    } else if (!is_quoted && (next == ',' || next == '\r' || next == '\n')) {
      break;
    } else {
      field += next;
    }
  }
  return field;
}

std::string algorithm_of(std::string_view hash) { return replace_all(split_once(hash, "=").first, "_", "-"); }

}  // namespace

void for_each_record_row(std::string_view text, const std::function<void(const RecordRow&)>& visit) {
  for (size_t number = 1, start = 0; (start = text.find_first_not_of("\r\n")) != std::string_view::npos;
       ++number) {
    text.remove_prefix(start);
    RecordRow row;
    for (std::string* field : {&row.path, &row.hash, &row.size}) {
      *field = take_field(text);
      const bool has_more = text.starts_with(',');
      if (has_more == (field == &row.size)) {
        throw Error("row {} of RECORD does not have the three fields path, hash and size", number);
      }
      text.remove_prefix(has_more ? 1 : 0);
    }
    visit(row);
  }
}

bool RecordHash::is_strong(std::string_view hash) {
  const EVP_MD* algorithm = EVP_get_digestbyname(algorithm_of(hash).c_str());
  return algorithm != nullptr && EVP_MD_get_size(algorithm) >= 32;
}

// Some build tools pad the digest, or use the plain alphabet.
RecordHash::RecordHash(std::string_view strong_hash)
    : Digest(algorithm_of(strong_hash)), expected_(url_safe_base64(split_once(strong_hash, "=").second)) {}

}  // namespace wheelhouse
