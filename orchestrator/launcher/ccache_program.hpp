#pragma once

#include <optional>

#include "launcher/launch_settings.hpp"

namespace wheelhouse {

/// The pinned ccache, installed into the cache folder on first use. If that fails, the journal says why, and
/// the rest of the build does not try again.
std::optional<fs::path> ccache_program(const LaunchSettings& settings);

}  // namespace wheelhouse
