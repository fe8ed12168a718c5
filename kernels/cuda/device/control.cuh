#pragma once

#include "cuda/device/parcels.cuh"

// Masks and barriers. Each kernel is one block, whose threads share the peers out among them.

namespace wheelhouse::ep::cuda::device {

EP_DEVICE void run(const SetMasks& args) {
  for (int index = thread_index(); index < args.count; index += block_size()) {
    args.job.context.masks[args.first + index] = args.is_masked ? 1 : 0;
  }
}

EP_DEVICE void run(const CopyMasks& args) {
  for (int peer = thread_index(); peer < args.job.context.ranks; peer += block_size()) {
    args.out[peer] = args.job.context.masks[peer];
  }
}

template <typename Visit>
EP_DEVICE void for_active_peers(const Context& context, const Visit& visit) {
  for (int peer = thread_index(); peer < context.ranks; peer += block_size()) {
    if (is_active(context, peer)) {
      visit(peer);
    }
  }
}

/// Signals may overtake each other, so the barrier's are held until our earlier ones have landed.
template <typename Steps, typename Lose>
EP_DEVICE void barrier(const Job& job, const Signals* peers, const Steps& steps_after, const Lose& lose) {
  for_active_peers(job.context, [&](int peer) {
    Tally& own = tally(peers[peer]);
    const uint64_t steps = steps_after(own.awaited);
    own.awaited += steps;
    deliver(job, peers[peer], {.amount = steps, .is_after_quiet = true});
  });
  sync_block();
  Patience patience(load_relaxed(&job.context.scratch->grace_until));
  for_active_peers(job.context, [&](int peer) {
    if (!await(job.context, peers[peer], patience)) {
      lose(peer);
    }
  });
  sync_block();
}

/// Only our own counts change: a word that a NIC adds to must not be written by anyone else.
EP_DEVICE void run(const Resynchronize& args) {
  const Context& context = args.job.context;
  const auto lose = [&](int peer) { give_up_on(args.job, peer); };
  // Barriers come in pairs. If an earlier pair ended half way, its second is made up for.
  barrier(args.job, context.barriers, [](uint64_t count) { return 1 + count % 2; }, lose);
  for_active_peers(context, [&](int peer) {
    const Signals& signals = context.low_latency[peer].signals;
    tally(signals).awaited = arrived(signals);
    tally(signals).turn = 0;
  });
  barrier(args.job, context.barriers, [](uint64_t /*count*/) { return uint64_t{1}; }, lose);
}

/// After it, no peer writes to this rank any more. One that is late or lost is no error here.
EP_DEVICE void run(const TakeLeave& args) {
  barrier(
      args.job, args.job.context.shutdown_signals, [](uint64_t /*count*/) { return uint64_t{1}; },
      [](int /*peer*/) {});
}

}  // namespace wheelhouse::ep::cuda::device
