#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

class ZipReader;

/// The "Name: value" fields at the head of a METADATA or WHEEL file. Names are matched in any case.
class MetadataFields {
 public:
  explicit MetadataFields(std::string_view text);

  std::optional<std::string> first(std::string_view name) const;
  std::vector<std::string> all(std::string_view name) const;

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

/// The name of the wheel's one .dist-info folder, without a slash.
std::string dist_info_folder(const ZipReader& wheel);

/// METADATA's exact bytes, as PEP 658 serves them.
std::string read_wheel_metadata(const fs::path& wheel);

/// The normalised names of the packages that it requires, under any marker.
std::vector<std::string> required_packages(const fs::path& wheel);

}  // namespace wheelhouse
