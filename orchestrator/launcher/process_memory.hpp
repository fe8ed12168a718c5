#pragma once

#include <cstdint>

namespace wheelhouse {

/// The resident bytes of all that this process has started, directly or not.
uint64_t memory_of_descendants();

/// The peak of the largest single process among those that have ended.
uint64_t peak_of_ended_descendants();
/// The user and system time of all those together.
uint64_t cpu_milliseconds_of_ended_descendants();

}  // namespace wheelhouse
