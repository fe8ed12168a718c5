#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "wheel/platform.hpp"
#include "wheel/version.hpp"

namespace wheelhouse {

bool is_valid_package_name(std::string_view name);
/// PEP 503: lower case, with each run of `-_.` as one `-`.
std::string normalize_package_name(std::string_view name);
/// The normalised package of "name[extra] >= 1.0; marker".
std::string requirement_name(std::string_view requirement);

/// The fields of a wheel's file name, spelt as they were, so that `text()` gives the same text back.
struct WheelName {
  std::string distribution;
  std::string version_text;
  Version version;
  /// Empty if there is none.
  std::string build;
  std::string python;
  std::string abi;
  std::string platform;

  /// Throws an Error that says what is wrong with the name.
  static WheelName parse(std::string_view file_name);
  static std::optional<WheelName> try_parse(std::string_view file_name);

  std::string text() const;
  bool operator==(const WheelName&) const = default;
  std::string package() const { return normalize_package_name(distribution); }

  /// Every "python-abi-platform" that the dotted sets stand for, sorted.
  std::vector<std::string> tags() const;
  /// Orders build tags as installers do; having none is lowest.
  std::optional<std::pair<uint64_t, std::string>> build_rank() const;

  bool fits_any_platform() const { return platform == "any"; }
  /// Whether it is for Linux on this CPU.
  bool fits_arch(const CpuArch& arch) const;
  /// Whether this CPython accepts its Python and ABI tags.
  bool fits_python(const PythonVersion& series) const;
};

}  // namespace wheelhouse
