#pragma once

#include "cuda/device/pipe.cuh"

// A token goes from its source to the rank in the same lane of each group that wants it, and from there to
// the lanes: straight into their results if they lend them, else through their pipes. In a slot, expert ids
// take four bytes each.

namespace wheelhouse::ep::cuda::device {

/// A row wherever it lies: in the caller's arrays, or in a slot. Lane k holds top-k slot k.
struct Row {
  const std::byte* values;
  const uint32_t* scales;
  ptrdiff_t scale_stride = 1;
  int expert = -1;
  float weight = 0;
};

class Dispatcher {
 public:
  EP_DEVICE Dispatcher(const StreamDispatch& args, Channel& channel) : args_(args), channel_(channel) {}

  EP_DEVICE void send_to_groups() const {
    const int group = lane_index();
    const bool has_pipe = group < context().groups && group != context().group();
    Cursor tokens = has_pipe ? channel_.own_tokens(group) : Cursor{};
    move_rows(
        channel_, group_slots<Direction::writing>(channel_, group, tokens.next < tokens.end), tokens,
        [&] {
          while (tokens.next < tokens.end && channel_.sent_to(group)[tokens.next] == 0) {
            ++tokens.next;
          }
        },
        [&](std::byte* slot, int token, int to_group) {
          const Row row = own_row(token);
          channel_.mover().copy(row.values, slot, call().row_bytes);
          finish_slot(row, slot, channel_.sent_to(to_group)[token]);
        });
    if (has_pipe) {
      channel_.own_tokens(group) = tokens;
    }
  }

  /// Our own tokens, or those that the rank in our lane of another group sends.
  EP_DEVICE void spread(int group) const {
    Cursor tokens = channel_.spread(group);
    if (tokens.next == tokens.end) {
      return;
    }
    const int lane = lane_index();
    const int first_source = group * context().lanes;
    const bool is_forwarding = group != context().group();
    const bool has_source = is_forwarding && lane == 0;
    const bool has_peer = lane < context().lanes && lane != context().lane();
    Loan loan(channel_, first_source + lane, has_peer);
    const bool has_outlet = has_peer && !loan.exists();
    auto source = group_slots<Direction::reading>(channel_, group, has_source);
    auto outlet = lane_slots<Direction::writing>(channel_, first_source + lane, has_outlet);
    int own_index = channel_.own_rows(group).next;
    sync_warp();

    for (; tokens.next < tokens.end && !any_lane(has_source && !source.is_ready(channel_)); ++tokens.next) {
      const std::byte* slot = shuffle(source.next(), 0);
      const uint32_t lanes = lanes_of(group, tokens.next, slot);
      const bool is_wanted = has_outlet && has_bit(lanes, lane);
      if (any_lane(is_wanted && !outlet.is_ready(channel_))) {
        break;
      }
      const bool is_ours = has_bit(lanes, context().lane());
      const bool is_borrowed = loan.exists() && has_bit(lanes, lane);
      if (lanes != 0) {
        put(is_forwarding ? row_in(slot) : own_row(tokens.next), is_wanted ? outlet.next() : nullptr,
            is_borrowed, loan, is_ours ? own_index : -1);
      }
      loan.advance(is_borrowed);
      own_index += static_cast<int>(is_ours);
      if (is_wanted) {
        outlet.advance(channel_);
      }
      if (has_source) {
        source.advance(channel_);
        if (call().operation == Operation::dispatch) {
          args_.stream.routes.forwarded[tokens.next] = lanes;
        }
      }
      channel_.note_progress();
    }
    channel_.mover().finish();
    loan.flush(channel_);
    outlet.flush(channel_);
    source.flush(channel_);
    channel_.leave_off(group, tokens, own_index);
  }

  EP_DEVICE void receive() const {
    move_rows_of_other_lanes<Direction::reading>(channel_, [&](const std::byte* slot, int index) {
      const Row row = row_in(slot);
      channel_.mover().copy(row.values, result_values(index), call().row_bytes);
      finish_own_result(row, index);
    });
  }

  /// With num_worst_tokens, the rows that nobody sent name no expert.
  EP_DEVICE void mark_unused_rows() const {
    auto* ids = reinterpret_cast<int64_t*>(args_.results[kIds]);
    const ptrdiff_t slots = call().topk;
    const ptrdiff_t first = args_.stream.routes.first_row[context().ranks] * slots;
    for (ptrdiff_t at = first + ptrdiff_t{channel_.index()} * kWarp + lane_index();
         at < args_.stream.rows * slots; at += ptrdiff_t{call().channels} * kWarp) {
      ids[at] = -1;
    }
  }

 private:
  EP_DEVICE const Context& context() const { return args_.stream.job.context; }
  EP_DEVICE const Call& call() const { return args_.stream.job.call; }
  EP_DEVICE bool has_topk_slot() const { return lane_index() < call().topk; }
  EP_DEVICE std::byte* result_values(ptrdiff_t index) const {
    return args_.results[kValues] + index * call().row_bytes;
  }

  /// A token of our own has no slot.
  EP_DEVICE uint8_t lanes_of(int group, int token, const std::byte* slot) const {
    return slot != nullptr ? static_cast<uint8_t>(slot[args_.stream.lanes_offset])
                           : channel_.sent_to(group)[token];
  }

  EP_DEVICE Row own_row(int token) const {
    const Payload& payload = args_.payload;
    Row row{payload.values + ptrdiff_t{token} * payload.row_bytes,
            reinterpret_cast<const uint32_t*>(payload.scales) +
                (call().scales == 0 ? 0 : token * payload.scale_token_stride),
            payload.scale_stride};
    if (has_topk_slot()) {
      row.expert = expert_in(args_.stream.job, args_.ids, call().topk, token, lane_index());
      row.weight = load_value(args_.weights + ptrdiff_t{token} * call().topk + lane_index());
    }
    return row;
  }

  EP_DEVICE Row row_in(const std::byte* slot) const {
    Row row{slot, reinterpret_cast<const uint32_t*>(slot + call().row_bytes)};
    if (has_topk_slot()) {
      row.expert =
          load_value(reinterpret_cast<const int32_t*>(slot + args_.stream.ids_offset) + lane_index());
      row.weight =
          load_value(reinterpret_cast<const float*>(slot + args_.stream.weights_offset) + lane_index());
    }
    return row;
  }

  /// Reads the row once. Writes it to each lane's slot or loan, and to our result `index`, unless that is -1.
  EP_DEVICE void put(const Row& row, std::byte* slot, bool is_borrowed, const Loan& loan, int index) const {
    const bool is_kept = index >= 0 && index < args_.stream.rows;
    const std::byte* place =
        is_borrowed ? loan.next(channel_).part<std::byte>(kValues, call().row_bytes) : slot;
    RowList places;
    places.add(is_kept && lane_index() == context().lane() ? result_values(index) : place);
    channel_.mover().copy(row.values, places, call().row_bytes);
    for (uint32_t lanes = ballot(slot != nullptr); lanes != 0; lanes &= lanes - 1) {
      finish_slot(row, shuffle(slot, lowest_bit(lanes)), 0);
    }
    for (uint32_t lanes = ballot(is_borrowed); lanes != 0; lanes &= lanes - 1) {
      const int lane = lowest_bit(lanes);
      const LentRow theirs = loan.next_of(channel_, lane);
      finish_result(row, context().rank - context().lane() + lane,
                    theirs.part<uint32_t>(kScales, call().scales), theirs.part<int64_t>(kIds, call().topk),
                    theirs.part<float>(kWeights, call().topk));
    }
    if (is_kept) {
      finish_own_result(row, index);
    }
  }

  EP_DEVICE void copy_scales(const Row& row, uint32_t* to) const {
    for (int scale = lane_index(); scale < call().scales; scale += kWarp) {
      store_value(to + scale, load_value(row.scales + scale * row.scale_stride));
    }
  }

  // These write all but the values.

  EP_DEVICE void finish_slot(const Row& row, std::byte* slot, uint8_t lanes) const {
    copy_scales(row, reinterpret_cast<uint32_t*>(slot + call().row_bytes));
    if (has_topk_slot()) {
      store_value(reinterpret_cast<int32_t*>(slot + args_.stream.ids_offset) + lane_index(), row.expert);
      store_value(reinterpret_cast<float*>(slot + args_.stream.weights_offset) + lane_index(), row.weight);
    }
    if (lane_index() == 0 && lanes != 0) {
      slot[args_.stream.lanes_offset] = std::byte{lanes};
    }
  }

  /// Only the experts of `rank` keep their slots, under their local ids.
  EP_DEVICE void finish_result(const Row& row, int rank, uint32_t* scales, int64_t* ids,
                               float* weights) const {
    copy_scales(row, scales);
    if (has_topk_slot()) {
      const int local_experts = call().experts / context().ranks;
      const int expert = row.expert - rank * local_experts;
      const bool is_local = expert >= 0 && expert < local_experts;
      store_value(ids + lane_index(), is_local ? expert : -1);
      store_value(weights + lane_index(), is_local ? row.weight : 0.0F);
    }
  }

  EP_DEVICE void finish_own_result(const Row& row, ptrdiff_t index) const {
    finish_result(row, context().rank,
                  reinterpret_cast<uint32_t*>(args_.results[kScales]) + index * call().scales,
                  reinterpret_cast<int64_t*>(args_.results[kIds]) + index * call().topk,
                  reinterpret_cast<float*>(args_.results[kWeights]) + index * call().topk);
  }

  const StreamDispatch& args_;
  Channel& channel_;
};

EP_DEVICE void run(const StreamDispatch& args) {
  run_channel(args.stream, [&](Channel& channel) {
    const Dispatcher dispatcher(args, channel);
    const int groups = channel.context().groups;
    dispatcher.mark_unused_rows();
    if (!exchange_windows(channel)) {
      return;
    }
    channel.drive([&] {
      if (groups > 1) {
        dispatcher.send_to_groups();
      }
      for (int group = 0; group < groups; ++group) {
        dispatcher.spread(group);
      }
      dispatcher.receive();
    });
  });
}

}  // namespace wheelhouse::ep::cuda::device
