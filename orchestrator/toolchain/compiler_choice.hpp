#pragma once

#include <string>

#include "matrix/row.hpp"

namespace wheelhouse {

/// Whether that major version of GCC is new enough for the row's torch, and old enough for its nvcc.
bool gcc_suits(uint64_t major, const Row& row);

/// The glibc for which the row's compiler has to be fetched. Empty if it takes the host's, or needs none.
std::string glibc_of_fetched_compiler(const Row& row, bool has_host_toolkit);

}  // namespace wheelhouse
