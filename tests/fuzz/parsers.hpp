#pragma once

#include <set>

#include "config/load.hpp"
#include "fuzz/readers.hpp"
#include "matrix/row.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

// As in readers.hpp, for the parsers of text.
namespace wheelhouse::exercise {

inline size_t config(std::string_view bytes) {
  const Config parsed = parse_config(bytes, "/versions.yaml");
  std::set<std::string> folders;
  for (const Row& row : all_rows(parsed)) {
    // Both become the names of folders.
    require(!contains(row.id(), "/") && !contains(row.release_tag, "/"));
    require(!row.settings.builder.empty() && !row.component.ref.empty());
    require(folders.insert(row.id()).second);
  }
  return folders.size();
}

/// Takes up to three versions, one to a line.
inline size_t version(std::string_view bytes) {
  std::vector<Version> versions;
  for (const std::string& line : split(bytes, '\n')) {
    if (const auto parsed = Version::parse(line); parsed && versions.size() < 3) {
      const auto again = Version::parse(parsed->text());
      require(again && *again == *parsed && again->text() == parsed->text());
      versions.push_back(*parsed);
    }
  }
  for (const Version& a : versions) {
    for (const Version& b : versions) {
      require((a < b) == (b > a));
      require(std::ranges::all_of(versions, [&](const Version& c) { return a > b || b > c || a <= c; }));
    }
  }
  return versions.size();
}

inline size_t wheel_name(std::string_view bytes) {
  const WheelName name = WheelName::parse(bytes);
  require(name.text() == bytes && !contains(bytes, "/"));
  require(is_valid_package_name(name.package()) && normalize_package_name(name.package()) == name.package());
  require(name.build_rank().has_value() != name.build.empty());
  require(!name.fits_any_platform() || name.fits_arch(CpuArch::x86_64()));
  return name.fits_python(PythonVersion::parse("3.12")) ? name.tags().size() : 0;
}

}  // namespace wheelhouse::exercise
