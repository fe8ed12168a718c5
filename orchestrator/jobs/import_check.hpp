#pragma once

#include <string>
#include <vector>
#include "jobs/built.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {

/// Installs the build's wheels through an index into a clean environment, and imports the row's `imports`
/// there, or without that key the wheels' own modules. A failure is an Error that quotes the installer or
/// Python. `folder` is for scratch.
ImportCheck check_imports(const Row& row, const Built& built, const std::vector<Built>& siblings,
                          const Toolchain& toolchain, const fs::path& folder, Progress& progress);

/// Whether that check is still to come, and will install dependencies.
bool imports_anything(const Row& row, const Record& record);
/// Whether the build has passed that check with the `imports` that the row has now.
bool passed_import_check(const Row& row, const Record& record);

/// What users would import from a wheel that has these files: its outermost packages, and its top-level
/// modules and extensions. Sorted, and without the tests, examples and scripts that wheels ship by mistake.
std::vector<std::string> importable_modules(const std::vector<std::string>& file_names);

/// The same for the files of these wheels.
std::vector<std::string> modules_in_wheels(const std::vector<fs::path>& wheels);

}  // namespace wheelhouse
