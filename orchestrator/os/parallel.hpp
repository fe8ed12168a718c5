#pragma once

#include "os/descriptor.hpp"

namespace wheelhouse {

/// Calls `work` with each index below `count`, on all cores. After a failure no further call starts, and the
/// exception of the lowest index is rethrown, so the same input gives the same error.
void parallel_for(size_t count, const std::function<void(size_t)>& work);

/// Runs `produce`, and hands what it writes to `consume` on another thread, a piece behind. An exception from
/// either stops both, and is rethrown.
void consume_in_background(const std::function<void(const ByteSink&)>& produce, const ByteSink& consume);

}  // namespace wheelhouse
