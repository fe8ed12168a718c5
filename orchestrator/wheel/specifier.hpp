#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wheel/platform.hpp"
#include "wheel/version.hpp"

namespace wheelhouse {

/// Whether the version meets every clause of a list such as ">=3.9,!=3.10.*". Pre-releases get no special
/// treatment. A clause that cannot be read is an Error.
bool satisfies(const Version& version, std::string_view specifiers);

/// The same for a Requires-Python. Installers pass over one that they cannot read, so that admits any.
bool requires_python_admits(std::string_view requires_python, const Version& python);

/// Whether it admits some release of that series.
bool admits_python(const std::string& requires_python, const PythonVersion& python);

/// Why pip would refuse such a list, which `satisfies` may still be able to read. Nothing if it would not.
std::optional<std::string> fault_in_specifiers(std::string_view specifiers);

/// For two texts such as "2.9" and "2.28". False if either is not a version, which stands for "unknown".
bool is_newer(std::string_view version, std::string_view than);

}  // namespace wheelhouse
