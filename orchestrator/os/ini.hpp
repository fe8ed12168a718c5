#pragma once

#include <map>
#include <string>
#include <string_view>

namespace wheelhouse {

/// Keys are in lower case, with - for _.
using IniSection = std::map<std::string, std::string>;

std::string ini_key(std::string_view name);

/// Adds a file of the kind that pip and AWS's tools read. A value goes on over lines that are indented
/// further.
void read_ini(std::string_view text, std::map<std::string, IniSection>& sections);

}  // namespace wheelhouse
