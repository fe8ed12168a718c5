#pragma once

#include "cuda/device/excuses.cuh"

// What the low-latency calls share. A half of a call is a few short kernels, and no block waits for another,
// so none needs its blocks to run together. Turns and counts are all in device memory, as a graph needs them.

namespace wheelhouse::ep::cuda::device {

EP_DEVICE int local_experts(const Job& job) { return job.call.experts / job.context.ranks; }
/// Of one message.
EP_DEVICE int most_entries(const Job& job) { return local_experts(job) * job.call.most_tokens; }
EP_DEVICE ptrdiff_t rows_per_expert(const Job& job) {
  return ptrdiff_t{job.context.ranks} * job.call.most_tokens;
}

EP_DEVICE LowLatencyEntry* entries_in(std::byte* message) {
  return reinterpret_cast<LowLatencyEntry*>(message + sizeof(LowLatencyHeader));
}

/// Of a row in its message. Its scales follow its values.
EP_DEVICE size_t row_offset(const Job& job, const Parcel& parcel, int row) {
  return low_latency_rows_offset(parcel.entries) +
         row * round_up(job.call.row_bytes + job.call.scales * sizeof(float), 16);
}

EP_DEVICE bool is_active(const Context& context, int peer) {
  return context.masks[peer] == 0 && !is_broken(context);
}

/// A warp for each peer. `fill(peer, parcel)` writes the entries, and counts them and the rows.
template <typename Fill>
EP_DEVICE void plan_parcels(const Job& job, const Fill& fill) {
  const Context& context = job.context;
  for (int peer = warp_in_grid(); peer < context.ranks; peer += warps_in_grid()) {
    const bool begins = lane_index() == 0 && is_active(context, peer);
    Parcel parcel{shuffle(begins ? begin_message(context.low_latency[peer]) : nullptr, 0), 0, 0};
    if (parcel.message != nullptr) {
      fill(peer, parcel);
    }
    if (begins) {
      *reinterpret_cast<LowLatencyHeader*>(parcel.message) = {job.call, parcel.entries, parcel.rows};
    }
    if (lane_index() == 0) {
      context.outgoing[peer] = parcel;
    }
  }
}

/// Calls `visit(peer, parcel, index)` for every entry of `parcels`, with one warp of the grid each.
template <typename Visit>
EP_DEVICE void for_each_entry(const Context& context, const Parcel* parcels, const Visit& visit) {
  const int stripes = std::max(warps_in_grid() / context.ranks, 1);
  for (int task = warp_in_grid(); task < stripes * context.ranks; task += warps_in_grid()) {
    const int peer = (task + context.rank) % context.ranks;
    const Parcel parcel = parcels[peer];
    for (int index = task / context.ranks; index < parcel.entries; index += stripes) {
      visit(peer, parcel, index);
    }
  }
}

/// Every thread calls it when it is done with its rows. True in one block, once all are.
EP_DEVICE bool is_last_block(const Context& context) {
  struct Finish {
    bool is_last;
  };
  auto& finish = block_shared<Finish>();
  sync_block();
  if (thread_index() == 0) {
    fence_system();
    finish.is_last = atomic_add(&context.scratch->blocks_finished, 1) == block_count() - 1;
    if (finish.is_last) {
      context.scratch->blocks_finished = 0;
      fence_system();
    }
  }
  sync_block();
  return finish.is_last;
}

/// Every block calls it when its rows are written. The last one signals the peers.
EP_DEVICE void post_parcels(const Job& job) {
  const Context& context = job.context;
  const bool is_last = is_last_block(context);
  for (int peer = thread_index(); is_last && peer < context.ranks; peer += block_size()) {
    if (const Parcel parcel = context.outgoing[peer]; parcel.message != nullptr) {
      post_message(job, context.low_latency[peer], row_offset(job, parcel, parcel.rows));
    }
  }
}

/// Where a lent parcel has the offset of its sender's rows, if those are to be read in place.
EP_DEVICE uint64_t* lent_offset_in(const Job& job, const Parcel& parcel) {
  return reinterpret_cast<uint64_t*>(parcel.message + row_offset(job, parcel, 0));
}

/// Lent rows that cross the network land beyond the padding of the write that brings their entries.
EP_DEVICE size_t lent_row_offset(const Job& job, const Mailbox& mailbox, const Parcel& parcel, int index) {
  return std::max(row_offset(job, parcel, 0), mailbox.smallest_write) + ptrdiff_t{index} * job.call.row_bytes;
}

/// The row of an entry of a combine's message.
EP_DEVICE const std::byte* returned_row(const Job& job, int peer, const Parcel& parcel, int index) {
  const Mailbox& mailbox = job.context.low_latency[peer];
  if (!parcel.is_lent()) {
    return parcel.message + row_offset(job, parcel, index);
  }
  if (const std::byte* region = mailbox.signals.link.theirs) {
    return region + *lent_offset_in(job, parcel) +
           ptrdiff_t{entries_in(parcel.message)[index].row} * job.call.row_bytes;
  }
  return parcel.message + lent_row_offset(job, mailbox, parcel, index);
}

/// Empty if the peer is masked, lost or in another call.
EP_DEVICE Parcel await_parcel(const Job& job, int peer, Patience& patience) {
  const Context& context = job.context;
  const Mailbox& mailbox = context.low_latency[peer];
  if (!is_active(context, peer) || context.outgoing[peer].message == nullptr) {
    return {};
  }
  if (!await_message(job, peer, patience)) {
    give_up_on(job, peer);
    return {};
  }
  std::byte* message = inbox(mailbox);
  const auto* header = reinterpret_cast<const LowLatencyHeader*>(message);
  return is_same_call(job, message, peer) ? Parcel{message, header->entries, header->rows} : Parcel{};
}

/// The rows of a token that named one expert twice are neighbours, and come in the order of its slots.
EP_DEVICE void match_entry(const AwaitMessages& args, int peer, const Parcel& parcel, int index) {
  const LowLatencyEntry* entries = entries_in(parcel.message);
  const LowLatencyEntry entry = entries[index];
  int earlier = 0;
  while (earlier < index && entries[index - earlier - 1].token == entry.token &&
         entries[index - earlier - 1].local_expert == entry.local_expert) {
    ++earlier;
  }
  for (int slot = 0; slot < args.slots && entry.token >= 0 && entry.token < args.tokens; ++slot) {
    Term& term = args.terms[ptrdiff_t{entry.token} * args.slots + slot];
    if (term.expert == peer * local_experts(args.job) + entry.local_expert && earlier-- == 0) {
      term.row = returned_row(args.job, peer, parcel, index);
    }
  }
}

/// A warp for each peer.
EP_DEVICE void run(const AwaitMessages& args) {
  const Context& context = args.job.context;
  Patience patience(load_relaxed(&context.scratch->grace_until));
  for (int peer = warp_in_grid(); peer < context.ranks; peer += warps_in_grid()) {
    if (lane_index() == 0) {
      context.incoming[peer] = await_parcel(args.job, peer, patience);
    }
    sync_warp();
    const Parcel parcel = context.incoming[peer];
    for (int index = lane_index(); args.terms != nullptr && index < parcel.entries; index += kWarp) {
      match_entry(args, peer, parcel, index);
    }
  }
}

}  // namespace wheelhouse::ep::cuda::device
