#pragma once

#include <string>

#include "os/error.hpp"

namespace wheelhouse {

/// Has the workflows download that release of wheelhouse: it writes the tag and the release's hashes to
/// versions.yaml, and regenerates them.
void pin_program(const fs::path& file, const std::string& tag);

}  // namespace wheelhouse
