#pragma once

#include <string>
#include <vector>
#include "os/error.hpp"

#include "index/listing.hpp"

namespace wheelhouse {

/// The wheels in and below a plain folder, leaving out `site` if it lies inside. Hashes are cached.
std::vector<ListedWheel> list_wheel_folder(const fs::path& folder, const fs::path& site);

/// The paths of the .whl files in and below a folder, in no order. It follows links, and leaves out hidden
/// names, `site`, and the copies that any site holds.
std::vector<std::string> find_wheels(const fs::path& folder, const fs::path& site);

}  // namespace wheelhouse
