#pragma once

#include "install/destination.hpp"
#include "install/wanted.hpp"

namespace wheelhouse {

/// Audits the wheels against this very environment, and their GPU code against its GPUs. PTX alone does not
/// do: it is compiled again at first use, and is often slower.
std::optional<Problem> first_obstacle(const std::vector<fs::path>& wheels, const Wanted& wanted,
                                      const Destination& destination);

// These two find wheels that need no build. They give none if there is an obstacle, and say what it is.

/// Downloads them, and gives them their names in `folder`.
std::vector<fs::path> wheels_from_index(const std::string& index, const Wanted& wanted,
                                        const Destination& destination, const fs::path& folder);

/// `builds` is as LocalBuild::family gives it.
std::vector<fs::path> wheels_from_earlier_builds(const fs::path& builds, const Wanted& wanted,
                                                 const Destination& destination);

}  // namespace wheelhouse
