#pragma once

#include <string>
#include <vector>

#include "config/config.hpp"
#include "config/problems.hpp"

namespace wheelhouse {

/// Looks at the builders, patches and folders that the file names. It can serve as a FurtherCheck.
void check_named_files(const Config& config, Problems& problems);

/// What is valid but probably not meant, each with its place and source line.
std::vector<std::string> find_warnings(const Config& config);

}  // namespace wheelhouse
