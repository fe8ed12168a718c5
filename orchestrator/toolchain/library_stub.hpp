#pragma once

#include <map>
#include <string>

#include "os/error.hpp"

namespace wheelhouse {

/// The newest version of each family of symbols, such as "GLIBCXX" and "3.4.24".
using VersionLimits = std::map<std::string, std::string, std::less<>>;

/// Writes a library to link against that has the name and the symbols which `library` had at those versions.
void make_library_stub(const fs::path& library, const VersionLimits& limits, const fs::path& compiler,
                       const fs::path& stub);

}  // namespace wheelhouse
