#pragma once

#include <vector>

#include "matrix/row.hpp"

namespace wheelhouse {

/// Gives each arch and stack of `build_matrix` an entry for this Python, and updates the workflows. It warns
/// of components that do not support it. Returns the new rows.
std::vector<Row> add_python(const fs::path& file, const PythonVersion& python);

}  // namespace wheelhouse
