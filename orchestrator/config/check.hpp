#pragma once

#include <functional>
#include <string>
#include <vector>

#include "config/config.hpp"
#include "config/problems.hpp"

namespace wheelhouse {

/// Whether a component is built from a folder of this repository, as opposed to something that is fetched.
using IsInRepository = std::function<bool(const Component&, const Settings&)>;

/// Looks at the builders, patches and folders that the file names. It can serve as a FurtherCheck.
void check_named_files(const Config& config, const IsInRepository& is_in_repository, Problems& problems);

/// What is valid but probably not meant, each with its place and source line.
std::vector<std::string> find_warnings(const Config& config);

}  // namespace wheelhouse
