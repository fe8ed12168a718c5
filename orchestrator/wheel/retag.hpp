#pragma once

#include <string>

#include "os/error.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

/// Writes a copy of `wheel` with the build and platform tags of `name` into `folder`, and returns its path.
/// Only the name, WHEEL and RECORD differ, and the same input always gives the same bytes.
fs::path retag_wheel(const fs::path& wheel, const WheelName& name, const fs::path& folder);

}  // namespace wheelhouse
