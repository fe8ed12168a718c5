#pragma once

#include "cuda/device/windows.cuh"

namespace wheelhouse::ep::cuda::device {

enum class Direction { reading, writing };

/// The slots of one pipe that can be used now, one after another. It belongs to one lane, so a warp polls and
/// signals up to 32 pipes at once. Counters run on from call to call, and a row's slot is its count modulo
/// the capacity: a call's meeting proves that all earlier rows are taken.
template <Direction kDirection>
class Slots {
 public:
  /// With no pipe, there are none.
  EP_DEVICE Slots(const Channel& channel, const PipeEnds* pipe, int capacity) : pipe_(pipe) {
    if (pipe == nullptr) {
      return;
    }
    const size_t shift = channel.index() * Layout::kChannelStride;
    const uint64_t count = tally(signals(), shift).sent;
    const auto ahead = static_cast<int>(arrived(signals(), shift) - count);
    const auto first = static_cast<int>(count & (capacity - 1));
    // Half a ring at most, so that the peer can work on the other half. A run never wraps.
    const int longest_run = std::min(capacity - first, (capacity + 1) / 2);
    left_ = std::min(kIsWriting ? ahead + capacity : ahead, longest_run);
    next_ = ring() + static_cast<size_t>(channel.index() * capacity + first) * channel.stream().slot_bytes;
  }

  EP_DEVICE std::byte* next() const { return next_; }

  /// If there is no next slot, notes that the peer is awaited.
  EP_DEVICE bool is_ready(Channel& channel) const {
    if (left_ <= 0) {
      channel.note_awaited(signals().link.peer);
    }
    return left_ > 0;
  }

  EP_DEVICE void advance(const Channel& channel) {
    next_ += channel.stream().slot_bytes;
    --left_;
    ++used_;
  }

  /// Tells the peer of the slots that the warp has used, whose rows must be finished.
  EP_DEVICE void flush(Channel& channel) const {
    if (used_ == 0) {
      return;
    }
    Command command{.amount = static_cast<uint64_t>(used_)};
    if (kIsWriting) {
      command.size = command.amount * channel.stream().slot_bytes;
      const size_t offset = next_ - command.size - ring();
      command.local_offset = pipe_->staging + offset;
      command.remote_offset = pipe_->their_ring + offset;
    }
    deliver(channel.stream().job, signals(), command, channel.index() * Layout::kChannelStride);
    channel.note_progress();
  }

 private:
  static constexpr bool kIsWriting = kDirection == Direction::writing;

  EP_DEVICE const Signals& signals() const { return kIsWriting ? pipe_->writing : pipe_->reading; }
  EP_DEVICE std::byte* ring() const {
    const Link& link = signals().link;
    return kIsWriting ? place_for(link, pipe_->their_ring, pipe_->staging) : link.ours + pipe_->ring;
  }

  const PipeEnds* pipe_;
  std::byte* next_ = nullptr;
  int left_ = 0;
  int used_ = 0;
};

/// To or from the rank in `source`'s lane of our group, for the tokens of `source`'s group.
template <Direction kDirection>
EP_DEVICE Slots<kDirection> lane_slots(const Channel& channel, int source, bool is_wanted) {
  return {channel, is_wanted ? &channel.context().lane_pipes[source] : nullptr,
          channel.stream().lane_capacity};
}

/// To or from the rank in our lane of `group`.
template <Direction kDirection>
EP_DEVICE Slots<kDirection> group_slots(const Channel& channel, int group, bool is_wanted) {
  return {channel, is_wanted ? &channel.context().group_pipes[group] : nullptr,
          channel.stream().group_capacity};
}

/// Each lane has a pipe and a cursor. The whole warp calls `move(slot, index, lane)` for every row that can
/// go now; `skip` moves a lane's cursor past what is not for its pipe.
template <Direction kDirection, typename Skip, typename Move>
EP_DEVICE void move_rows(Channel& channel, Slots<kDirection> slots, Cursor& cursor, const Skip& skip,
                         const Move& move) {
  for (;;) {
    skip();
    const bool is_ready = cursor.next < cursor.end && slots.is_ready(channel);
    uint32_t ready = ballot(is_ready);
    if (ready == 0) {
      break;
    }
    sync_warp();
    for (; ready != 0; ready &= ready - 1) {
      const int lane = lowest_bit(ready);
      std::byte* slot = shuffle(slots.next(), lane);
      move(slot, shuffle(cursor.next, lane), lane);
    }
    if (is_ready) {
      slots.advance(channel);
      ++cursor.next;
    }
  }
  channel.mover().finish();
  slots.flush(channel);
}

/// Moves the rows of all sources in other lanes between the caller's arrays and their pipes: `move(slot,
/// row)`. If the arrays are lent, the peers do that.
template <Direction kDirection, typename Move>
EP_DEVICE void move_rows_of_other_lanes(Channel& channel, const Move& move) {
  if (is_lending(channel.stream())) {
    await_returns(channel);
    return;
  }
  const Context& context = channel.context();
  for (int first = 0; first < context.ranks && context.lanes > 1; first += kWarp) {
    const int source = first + lane_index();
    const bool has_pipe = source < context.ranks && source % context.lanes != context.lane();
    Cursor rows = has_pipe ? channel.rows_from(source) : Cursor{};
    move_rows(
        channel, lane_slots<kDirection>(channel, source, rows.next < rows.end), rows, [] {},
        [&](std::byte* slot, int row, int /*lane*/) {
          if (row < channel.stream().rows) {
            move(slot, row);
          }
        });
    if (has_pipe) {
      channel.rows_from(source) = rows;
    }
  }
}

}  // namespace wheelhouse::ep::cuda::device
