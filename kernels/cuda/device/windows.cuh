#pragma once

#include "cuda/device/channel.cuh"

// A rank whose arrays lie in its shared pool lends them to its group: the results of a dispatch, or the rows
// of a combine. Each channel tells each peer where that peer's rows are, and the peer says when it is done.
// Those rows take no pipe. Such a window replaces the second meeting that a dispatch has on the CPU.

namespace wheelhouse::ep::cuda::device {

/// What the other end of the pipe has told us.
EP_DEVICE Window& incoming_window(const Channel& channel, const PipeEnds& pipe) {
  return *reinterpret_cast<Window*>(pipe.reading.link.ours + pipe.reading.own.theirs + kWindowOffset +
                                    channel.index() * Layout::kChannelStride);
}

EP_DEVICE Window& outgoing_window(const Channel& channel, const PipeEnds& pipe) {
  return *reinterpret_cast<Window*>(pipe.writing.link.theirs + pipe.writing.remote + kWindowOffset +
                                    channel.index() * Layout::kChannelStride);
}

/// Both ends count their meetings on the device, so this holds in a graph's replay too.
EP_DEVICE uint64_t call_number(const Channel& channel, const PipeEnds& pipe) {
  return tally(channel.context().meetings[pipe.reading.link.peer].signals).awaited;
}

/// A dispatch that receives more rows than it has room for leaves some out, which only a pipe can do.
EP_DEVICE bool is_lending(const Streaming& stream) {
  return stream.lent[kValues] != 0 && stream.routes.first_row[stream.job.context.ranks] <= stream.rows;
}

/// Calls `visit(source, pipe)` for the sources in other lanes, with one lane of the warp for each.
template <typename Visit>
EP_DEVICE void for_each_lane_pipe(const Context& context, const Visit& visit) {
  for (int source = lane_index(); source < context.ranks; source += kWarp) {
    if (source % context.lanes != context.lane()) {
      visit(source, context.lane_pipes[source]);
    }
  }
}

/// The first thing that a channel does. False if a peer is lost.
EP_DEVICE bool exchange_windows(Channel& channel) {
  const Streaming& stream = channel.stream();
  if (!stream.has_windows) {
    return true;
  }
  const bool is_open = is_lending(stream);
  for_each_lane_pipe(channel.context(), [&](int source, const PipeEnds& pipe) {
    Window& window = outgoing_window(channel, pipe);
    EP_UNROLL
    for (size_t field = 0; field < kFieldCount; ++field) {
      store_value(&window.arrays[field], is_open ? stream.lent[field] : 0);
    }
    store_value(&window.rows.next, channel.rows_from(source).next);
    store_value(&window.rows.end, channel.rows_from(source).end);
    store_release(&window.opened_in, call_number(channel, pipe));
  });
  return channel.drive([&] {
    for_each_lane_pipe(channel.context(), [&](int /*source*/, const PipeEnds& pipe) {
      if (load_acquire(&incoming_window(channel, pipe).opened_in) != call_number(channel, pipe)) {
        channel.note_awaited(pipe.reading.link.peer);
      }
    });
  });
}

/// The kernel must not end while a peer is still at our arrays.
EP_DEVICE void await_returns(Channel& channel) {
  for_each_lane_pipe(channel.context(), [&](int source, const PipeEnds& pipe) {
    Cursor& rows = channel.rows_from(source);
    if (rows.next == rows.end) {
      return;
    }
    if (load_acquire(&incoming_window(channel, pipe).returned_in) == call_number(channel, pipe)) {
      rows.next = rows.end;
      channel.note_progress();
    } else {
      channel.note_awaited(pipe.reading.link.peer);
    }
  });
}

/// A row in a peer's arrays.
struct LentRow {
  std::byte* region;
  const Window* window;
  ptrdiff_t index;

  /// The row's part of an array that has `count` values for each row.
  template <typename Value>
  EP_DEVICE Value* part(Field field, int count) const {
    return reinterpret_cast<Value*>(region + window->arrays[field]) + index * count;
  }
};

/// The rows that one peer has lent us, one after another. Like Slots, it belongs to one lane.
class Loan {
 public:
  /// From the rank in `source`'s lane of our group, for the tokens of `source`'s group.
  EP_DEVICE Loan(const Channel& channel, int source, bool is_wanted) : source_(source) {
    if (is_wanted && channel.stream().has_windows) {
      const Window& window = incoming_window(channel, channel.context().lane_pipes[source]);
      next_ = window.arrays[kValues] != 0 ? window.rows.next : kNone;
    }
  }

  EP_DEVICE bool exists() const { return next_ != kNone; }

  EP_DEVICE LentRow next(const Channel& channel) const { return row_of(channel, source_, next_); }
  /// That of another lane. Every lane must call it.
  EP_DEVICE LentRow next_of(const Channel& channel, int lane) const {
    const int source = shuffle(source_, lane);
    return row_of(channel, source, shuffle(next_, lane));
  }
  EP_DEVICE void advance(bool is_used = true) { next_ += static_cast<int>(is_used); }

  /// Notes how far we have come, and returns the arrays after the last row. The warp's rows must be finished.
  EP_DEVICE void flush(const Channel& channel) const {
    if (!exists()) {
      return;
    }
    const PipeEnds& pipe = channel.context().lane_pipes[source_];
    Cursor& rows = incoming_window(channel, pipe).rows;
    if (rows.next != next_ && next_ == rows.end) {
      store_release(&outgoing_window(channel, pipe).returned_in, call_number(channel, pipe));
    }
    rows.next = next_;
  }

 private:
  static constexpr int kNone = -1;

  EP_DEVICE static LentRow row_of(const Channel& channel, int source, int index) {
    const PipeEnds& pipe = channel.context().lane_pipes[source];
    return {pipe.reading.link.theirs, &incoming_window(channel, pipe), index};
  }

  int source_;
  int next_ = kNone;
};

}  // namespace wheelhouse::ep::cuda::device
