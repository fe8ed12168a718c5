#pragma once

#include <string>
#include <vector>

namespace wheelhouse {

/// What users would import from a wheel that has these files: its outermost packages, and its top-level
/// modules and extensions. Sorted, and without the tests, examples and scripts that wheels ship by mistake.
std::vector<std::string> importable_modules(const std::vector<std::string>& file_names);

}  // namespace wheelhouse
