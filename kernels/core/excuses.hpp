#pragma once

#include <cstddef>

// A rank that dies amid a low-latency call has sent its message to some ranks and not to others. Those that
// have it go on, and would give up on the others, which are still waiting it out. So where ranks may be
// masked, a wait goes in halves of the timeout, and after each the rank excuses itself to its peers by
// changing a word of theirs. A peer is given up on after two halves with neither its message nor an excuse.

namespace wheelhouse::ep {

/// From the counter of a peer's low-latency messages to the word for its excuses.
constexpr size_t kExcusesOffset = 8;
/// Ranks that are out of step could otherwise excuse themselves to each other for ever.
constexpr int kMostHalves = 8;

}  // namespace wheelhouse::ep
