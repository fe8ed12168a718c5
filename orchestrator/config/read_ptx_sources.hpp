#pragma once

#include "config/config.hpp"
#include "config/fields.hpp"

namespace wheelhouse {

/// Reads `ptx_from`, and reports each pair that could never work.
PtxSources read_ptx_sources(const Fields& fields);

/// Reports each GPU of `ptx_from` that the GPU list of that arch lacks.
void check_ptx_sources_are_listed(const Fields& fields, const Settings& settings, const std::string& arch);

}  // namespace wheelhouse
