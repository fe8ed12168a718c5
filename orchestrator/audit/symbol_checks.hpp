#pragma once

#include "audit/binary.hpp"
#include "audit/findings.hpp"
#include "audit/library_environment.hpp"

namespace wheelhouse {

/// Every needed library and every strong undefined symbol must be found. `requirements` are METADATA's
/// Requires-Dist lines: what a dependency that is not installed might supply is only a warning.
void check_symbols(const std::vector<Binary>& binaries, const std::vector<std::string>& requirements,
                   const LibraryEnvironment& environment, Findings& findings);

}  // namespace wheelhouse
