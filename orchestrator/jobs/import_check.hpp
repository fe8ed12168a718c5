#pragma once

#include "jobs/built.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {

/// Installs the build's wheels through an index into a clean environment, and imports the row's `imports`
/// there, or without that key the wheels' own modules. A failure is an Error that quotes the installer or
/// Python. `folder` is for scratch.
ImportCheck check_imports(const Config& config, const Row& row, const Built& built,
                          const Toolchain& toolchain, const fs::path& folder, Progress& progress);

/// Whether the build has passed that check with the `imports` that the row has now.
bool passed_import_check(const Row& row, const Record& record);

}  // namespace wheelhouse
