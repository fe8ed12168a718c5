#pragma once

#include "cuda/device/parcels.cuh"
#include "cuda/device/rows.cuh"

// Row i of a message belongs to entry i, whose `row` says where the sender found it. With zero_copy the
// rows are lent, not copied into the message, and the call ends only when every peer has returned them.

namespace wheelhouse::ep::cuda::device {

/// Lists 32 experts' rows, a lane for each. The caller could have changed the handle, so nothing in it is
/// trusted.
EP_DEVICE void list_rows(const PlanCombine& args, int peer, int expert, Parcel& parcel) {
  const Job& job = args.job;
  const int64_t range =
      expert < local_experts(job) ? args.input.ranges[expert * job.context.ranks + peer] : 0;
  const int64_t first = range >> 32;
  int64_t count = range & 0xFFFFFFFF;
  if (first < 0 || count > job.call.most_tokens || first + count > rows_per_expert(job)) {
    report(job, kBadInput, Cause::bad_handle, {});
    count = 0;
  }
  LowLatencyEntry* entries =
      entries_in(parcel.message) + running_sum(static_cast<int>(count), parcel.entries);
  for (int index = 0; index < count; ++index) {
    const auto row = static_cast<int32_t>(expert * rows_per_expert(job) + first + index);
    const int32_t token = args.input.source_tokens[row];
    entries[index] = {token, expert, row};
    if (token < 0 || token >= job.call.most_tokens) {
      report(job, kBadInput, Cause::bad_handle, {});
    }
  }
}

/// Sends a message's rows from where they lie, in one write for each run of them.
EP_DEVICE void send_lent_rows(const PlanCombine& args, const Mailbox& mailbox, const Parcel& parcel) {
  const LowLatencyEntry* entries = entries_in(parcel.message);
  const uint64_t row_bytes = args.job.call.row_bytes;
  const size_t inbox = mailbox.their_inbox[tally(mailbox.signals).turn % 2];
  const auto follows = [&](int index) {
    return index > 0 && entries[index].row == entries[index - 1].row + 1;
  };
  for (int first = lane_index(); first < parcel.entries; first += kWarp) {
    if (follows(first)) {
      continue;
    }
    int end = first + 1;
    while (end < parcel.entries && follows(end)) {
      ++end;
    }
    enqueue(args.job, mailbox.signals.link.ring,
            {.local_offset = args.lent + entries[first].row * row_bytes,
             .remote_offset = inbox + lent_row_offset(args.job, mailbox, parcel, first),
             .size = (end - first) * row_bytes,
             .peer = mailbox.signals.link.peer});
  }
}

/// False if the parcel's rows have to be copied.
EP_DEVICE bool lend_rows(const PlanCombine& args, const Mailbox& mailbox, const Parcel& parcel) {
  if (args.lent == 0 || parcel.entries == 0) {
    return false;
  }
  if (mailbox.signals.link.theirs != nullptr) {
    if (lane_index() == 0) {
      *lent_offset_in(args.job, parcel) = args.lent;
    }
    return true;
  }
  // No write may be so short that it needs padding, and that of the entries takes up to a row's room.
  if (const size_t row_bytes = args.job.call.row_bytes;
      row_bytes < mailbox.smallest_write || parcel.entries == most_entries(args.job)) {
    return false;
  }
  sync_warp();
  send_lent_rows(args, mailbox, parcel);
  return true;
}

EP_DEVICE void run(const PlanCombine& args) {
  // The caller may reuse its ids and weights as soon as the sending half is over.
  const TopK& topk = args.input.topk;
  for (int at = thread_in_grid(); at < topk.tokens * topk.slots; at += threads_in_grid()) {
    args.terms[at] = {nullptr, args.input.weights[at],
                      expert_in(args.job, topk.ids, topk.slots, at / topk.slots, at % topk.slots)};
  }
  plan_parcels(args.job, [&](int peer, Parcel& parcel) {
    for (int first = 0; first < local_experts(args.job); first += kWarp) {
      list_rows(args, peer, first + lane_index(), parcel);
    }
    parcel.rows = lend_rows(args, args.job.context.low_latency[peer], parcel) ? 0 : parcel.entries;
  });
}

EP_DEVICE void run(const ReturnRows& args) {
  const Job& job = args.job;
  for_each_entry(job.context, job.context.outgoing, [&](int /*peer*/, const Parcel& parcel, int index) {
    if (!parcel.is_lent()) {
      const ptrdiff_t row = entries_in(parcel.message)[index].row;
      copy_row(reinterpret_cast<const std::byte*>(args.values) + row * job.call.row_bytes,
               parcel.message + row_offset(job, parcel, index), job.call.row_bytes);
    }
  });
  post_parcels(job);
}

/// Every block calls it when it has read its rows. The last one returns the peers' rows, and waits for ours.
EP_DEVICE void settle_loans(const Job& job) {
  const Context& context = job.context;
  bool has_loan = false;
  for (int peer = lane_index(); peer < context.ranks; peer += kWarp) {
    has_loan = has_loan || context.incoming[peer].is_lent() || context.outgoing[peer].is_lent();
  }
  if (!any_lane(has_loan) || !is_last_block(context)) {
    return;
  }
  for (int peer = thread_index(); peer < context.ranks; peer += block_size()) {
    if (context.incoming[peer].is_lent()) {
      deliver(job, context.low_latency[peer].signals, {.amount = 1});
    }
  }
  Patience patience;
  for (int peer = thread_index(); peer < context.ranks; peer += block_size()) {
    // A peer in another call has read nothing.
    if (context.outgoing[peer].is_lent() && context.incoming[peer].message != nullptr) {
      const Signals& signals = context.low_latency[peer].signals;
      ++tally(signals).awaited;
      if (!await(context, signals, patience)) {
        break_down(job, Cause::lost_peer, peer);
      }
    }
  }
}

/// A warp for each piece of each token, as a few tokens alone would leave most of the GPU idle.
EP_DEVICE void run(const ReduceTerms& args) {
  const Job& job = args.received.job;
  const int bytes = job.call.row_bytes;
  const int pieces = (bytes + kSumBytes - 1) / kSumBytes;
  for (int task = warp_in_grid(); task < args.received.tokens * pieces; task += warps_in_grid()) {
    const ptrdiff_t token = task / pieces;
    const Term term = lane_index() < args.received.slots
                          ? args.received.terms[token * args.received.slots + lane_index()]
                          : Term{nullptr, 0, -1};
    if (term.expert >= 0 && term.row == nullptr &&
        job.context.incoming[term.expert / local_experts(job)].message != nullptr) {
      report(job, kBadInput, Cause::unsent_slot, {token, term.expert});
    }
    RowList rows;
    rows.add(term.row, term.weight);
    sum_piece(rows, task % pieces * kSumBytes, bytes, reinterpret_cast<std::byte*>(args.out) + token * bytes);
  }
  settle_loans(job);
}

}  // namespace wheelhouse::ep::cuda::device
