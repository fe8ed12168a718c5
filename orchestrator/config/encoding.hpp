#pragma once

#include <optional>
#include <string>
#include <string_view>

// yaml-cpp reads these encodings too, but gives nobody the decoded text, which messages and edits need.

namespace wheelhouse {

constexpr bool is_control(char c) { return static_cast<unsigned char>(c) < ' ' || c == '\x7f'; }

/// UTF-8, UTF-16 or UTF-32 with any line ends, as UTF-8 with "\n" and no byte order mark. Lines and columns
/// stay what an editor shows. Nothing if the bytes begin as UTF-16 or UTF-32 and do not go on that way.
std::optional<std::string> decode_text(std::string_view bytes);

/// `bytes` with a range of their decoded text replaced. `text` gets their encoding and line ends.
std::string replace_decoded(std::string_view bytes, size_t begin, size_t end, std::string_view text);

}  // namespace wheelhouse
