#pragma once

#include "core/excuses.hpp"
#include "cuda/device/signals.cuh"

namespace wheelhouse::ep::cuda::device {

/// Several threads may do this at once, as the word only has to change.
EP_DEVICE void excuse_to(const Job& job, const Signals& signals) {
  const Link& link = signals.link;
  const size_t word = signals.remote + kExcusesOffset;
  if (link.theirs != nullptr) {
    store_release(reinterpret_cast<uint64_t*>(link.theirs + word), nanoseconds());
  } else {
    enqueue(job, link.ring, {.counter = word, .amount = 1, .peer = link.peer});
  }
}

/// Waits for the peer's low-latency message. False if it is given up on.
EP_DEVICE bool await_message(const Job& job, int peer, Patience& patience) {
  const Context& context = job.context;
  const Signals& signals = context.low_latency[peer].signals;
  if (!context.may_mask) {
    return await(context, signals, patience);
  }
  const auto* excuses =
      reinterpret_cast<const uint64_t*>(signals.link.ours + signals.own.theirs + kExcusesOffset);
  uint64_t heard = load_relaxed(excuses);
  for (int half = 1, half_heard = 0;; ++half) {
    if (Patience for_half = Patience::for_half_the_timeout(); await(context, signals, for_half)) {
      return true;
    }
    if (const uint64_t latest = load_relaxed(excuses); latest != heard) {
      heard = latest;
      half_heard = half;
    }
    if (half == half_heard + 2 || half == kMostHalves) {
      return false;
    }
    for (int other = 0; other < context.ranks; ++other) {
      if (other != peer && context.outgoing[other].message != nullptr) {
        excuse_to(job, context.low_latency[other].signals);
      }
    }
  }
}

}  // namespace wheelhouse::ep::cuda::device
