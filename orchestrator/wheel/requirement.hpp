#pragma once

#include <map>
#include <string>
#include <string_view>

namespace wheelhouse {

/// The values of such variables as `python_version`, as far as they are known.
using MarkerValues = std::map<std::string, std::string, std::less<>>;

/// A PEP 508 requirement: "name[extra] >= 1.0; marker", or "name @ url".
struct Requirement {
  /// Normalised.
  std::string name;
  std::string specifiers;
  std::string url;
  std::string marker;

  /// As strict as pip has been since 24.1. The Error gives only the cause.
  static Requirement parse(std::string_view text);

  /// Whether its marker holds whatever the other variables are.
  bool certainly_applies(const MarkerValues& known) const;
};

}  // namespace wheelhouse
