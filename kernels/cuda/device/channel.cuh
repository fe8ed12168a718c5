#pragma once

#include "cuda/device/row_mover.cuh"
#include "cuda/device/signals.cuh"

// A channel is one warp. It has a share of every rank's tokens and of every pipe, and deals only with the
// same channel of other ranks. It goes round its tasks and blocks in none, so a slow peer causes no deadlock.

namespace wheelhouse::ep::cuda::device {

class Channel {
 public:
  EP_DEVICE Channel(const Streaming& stream, int index)
      : stream_(stream),
        index_(index),
        cursors_(stream.cursors + ptrdiff_t{index} * (context().ranks + 2 * context().groups)),
        mover_(stream.allows_bulk) {
    const RouteTables& routes = stream.routes;
    const int first = index * routes.segments / stream.job.call.channels;
    const int end = (index + 1) * routes.segments / stream.job.call.channels;
    const auto range = [&](int start, int source) {
      return Cursor{start + routes.before(source)[first], start + routes.before(source)[end]};
    };
    for (int source = lane_index(); source < context().ranks; source += kWarp) {
      rows_from(source) = range(routes.first_row[source], source);
    }
    if (const int group = lane_index(); group < context().groups) {
      const Cursor own{routes.first_token(first), routes.first_token(end)};
      own_tokens(group) = own;
      spread(group) =
          group == context().group() ? own : range(routes.first_forwarded[group], context().ranks + group);
    }
    sync_warp();
  }

  EP_DEVICE const Streaming& stream() const { return stream_; }
  EP_DEVICE const Context& context() const { return stream_.job.context; }
  EP_DEVICE int index() const { return index_; }
  EP_DEVICE RowMover& mover() { return mover_; }

  /// The dispatch's result rows.
  EP_DEVICE Cursor& rows_from(int source) const { return cursors_[source]; }
  /// The tokens of `group` that this rank spreads over its own group.
  EP_DEVICE Cursor& spread(int group) const { return cursors_[context().ranks + group]; }
  /// Our own tokens, as far as `group` is concerned.
  EP_DEVICE Cursor& own_tokens(int group) const {
    return cursors_[context().ranks + context().groups + group];
  }

  /// The result rows that come from `spread(group)`.
  EP_DEVICE Cursor& own_rows(int group) const {
    return rows_from(group * context().lanes + context().lane());
  }
  /// Notes where the next pass is to go on with `spread(group)`.
  EP_DEVICE void leave_off(int group, const Cursor& tokens, int own_row) const {
    if (lane_index() == 0) {
      spread(group) = tokens;
      own_rows(group).next = own_row;
    }
  }

  /// The lanes of `group` that each of our tokens goes to.
  EP_DEVICE const uint8_t* sent_to(int group) const {
    return stream_.routes.sent + ptrdiff_t{group} * stream_.routes.tokens;
  }

  // Each lane keeps its own notes on a pass over the tasks.

  EP_DEVICE void note_progress() { has_progressed_ = true; }
  EP_DEVICE void note_awaited(int peer) {
    awaited_ = awaited_ < 0 || peer != context().rank ? peer : awaited_;
  }

  /// Repeats `pass` until it neither moves a row nor waits for one. False if a peer is given up on.
  template <typename Pass>
  EP_DEVICE bool drive(const Pass& pass) {
    for (Patience patience;;) {
      has_progressed_ = false;
      awaited_ = -1;
      pass();
      sync_warp();
      if (any_lane(has_progressed_)) {
        patience.renew();
        continue;
      }
      const uint32_t waiting = ballot(awaited_ >= 0);
      if (waiting == 0) {
        return true;
      }
      // We wait for ourselves only when some other rank holds us up.
      const uint32_t blaming = ballot(awaited_ >= 0 && awaited_ != context().rank);
      const bool gives_up =
          has_bit(blaming != 0 ? blaming : waiting, lane_index()) && patience.runs_out(context(), awaited_);
      if (gives_up) {
        break_down(stream_.job, Cause::lost_peer, awaited_);
      }
      if (any_lane(gives_up)) {
        return false;
      }
    }
  }

 private:
  const Streaming& stream_;
  int index_;
  Cursor* cursors_;
  RowMover mover_;
  bool has_progressed_ = false;
  int awaited_ = -1;
};

/// Runs `body` on this warp's channel, if it has one and the call's meeting went well.
template <typename Body>
EP_DEVICE void run_channel(const Streaming& stream, const Body& body) {
  struct Start {
    int block;
  };
  const Context& context = stream.job.context;
  auto& start = block_shared<Start>();
  // Blocks are numbered as they start. Where not all fit at once, every rank then runs the same ones first.
  if (thread_index() == 0) {
    const int rows = stream.routes.first_row[context.ranks];
    const bool is_off = context.scratch->is_refused != 0 || rows == kNoRoutes;
    start.block = is_off ? -1 : atomic_add(&context.scratch->blocks_started, 1);
    if (start.block == 0 && rows > stream.rows) {
      report(stream.job, kBadInput, Cause::too_many_rows, {rows, stream.rows});
    }
  }
  sync_block();
  if (const int index = start.block * warps_in_block() + warp_in_block();
      start.block >= 0 && index < stream.job.call.channels) {
    Channel channel(stream, index);
    body(channel);
  }
}

}  // namespace wheelhouse::ep::cuda::device
