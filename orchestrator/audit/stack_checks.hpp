#pragma once

#include <string>
#include <vector>

#include "audit/findings.hpp"
#include "matrix/row.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

/// A wheel's version and Requires-Dist lines against the row's torch and CUDA, and against the other wheels
/// that the row made.
void check_against_stack(const Row& row, const WheelName& name, const std::vector<std::string>& requirements,
                         const std::vector<WheelName>& row_wheels, Findings& findings);

}  // namespace wheelhouse
