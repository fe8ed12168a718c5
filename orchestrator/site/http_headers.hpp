#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "os/error.hpp"

namespace wheelhouse {

// Both are for a path within a site.
std::string content_type_of(const fs::path& file);
std::string_view cache_control_of(const fs::path& file);

struct PageFormat {
  std::string_view content_type;
  std::string_view file_name;
};

/// The form of a simple page that an Accept header ranks highest (PEP 691); nothing if it takes none.
std::optional<PageFormat> negotiate_format(std::string_view accept);

struct ByteRange {
  uint64_t offset = 0;
  /// 0 if the range lies outside the file.
  uint64_t length = 0;

  bool operator==(const ByteRange&) const = default;
};

/// The part of a file that a Range header asks for. Nothing, which means the whole file, if the header is
/// absent, malformed or asks for several parts: RFC 9110 lets a server ignore those.
std::optional<ByteRange> requested_range(std::string_view range, uint64_t file_size);

/// Whether an If-None-Match header covers this entity tag.
bool matches_entity_tag(std::string_view if_none_match, std::string_view tag);

}  // namespace wheelhouse
