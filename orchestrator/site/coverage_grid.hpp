#pragma once

#include <string>

#include "site/coverage.hpp"

namespace wheelhouse {

/// HTML for the landing page: a table of components against environments, and the reasons for its marks.
std::string render_coverage_grid(const Coverage& coverage);

}  // namespace wheelhouse
