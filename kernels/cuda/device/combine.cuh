#pragma once

#include "cuda/device/pipe.cuh"

// Rows go back the way that they came. Every pipe carries one source's tokens in their order, so a sum takes
// the heads of its pipes, and no row needs a label. Rows that a peer lends come in that order too.

namespace wheelhouse::ep::cuda::device {

class Combiner {
 public:
  EP_DEVICE Combiner(const StreamCombine& args, Channel& channel) : args_(args), channel_(channel) {}

  EP_DEVICE void return_rows() const {
    move_rows_of_other_lanes<Direction::writing>(channel_, [&](std::byte* slot, ptrdiff_t row) {
      channel_.mover().copy(values_of(args_.values, row), slot, call().row_bytes);
      if (lane_index() < call().topk) {
        store_value(weights_in(slot) + lane_index(),
                    load_value(args_.weights + row * call().topk + lane_index()));
      }
    });
  }

  /// Sums our group's rows for each token of the rank in our lane of `group`: into the result if there is
  /// only one group, else for that rank.
  EP_DEVICE void sum_lanes(int group) const {
    Cursor tokens = channel_.spread(group);
    if (tokens.next == tokens.end) {
      return;
    }
    const int lane = lane_index();
    const int first_source = group * context().lanes;
    const bool is_final = context().groups == 1;
    const bool has_peer = lane < context().lanes && lane != context().lane();
    Loan loan(channel_, first_source + lane, has_peer);
    const bool has_inlet = has_peer && !loan.exists();
    const bool has_outlet = !is_final && lane == 0;
    const uint8_t* lanes_of =
        group == context().group() ? channel_.sent_to(group) : args_.stream.routes.forwarded;
    auto inlet = lane_slots<Direction::reading>(channel_, first_source + lane, has_inlet);
    auto outlet = group_slots<Direction::writing>(channel_, group, has_outlet);
    int own_row = channel_.own_rows(group).next;

    for (; tokens.next < tokens.end; ++tokens.next) {
      const uint32_t lanes = lanes_of[tokens.next];
      if (lanes == 0 && !is_final) {
        continue;
      }
      const bool is_needed = has_inlet && has_bit(lanes, lane);
      if (any_lane((is_needed && !inlet.is_ready(channel_)) || (has_outlet && !outlet.is_ready(channel_)))) {
        break;
      }
      const bool is_ours = has_bit(lanes, context().lane());
      Part part = is_needed ? part_in(inlet.next()) : Part{};
      if (loan.exists() && has_bit(lanes, lane)) {
        const LentRow theirs = loan.next(channel_);
        part = {theirs.part<std::byte>(kValues, call().row_bytes), theirs.part<float>(kWeights, call().topk)};
        loan.advance();
      }
      if (is_ours && lane == context().lane() && own_row < args_.stream.rows) {
        part = {values_of(args_.values, own_row), args_.weights + ptrdiff_t{own_row} * call().topk};
      }
      sum(part, tokens.next, shuffle(outlet.next(), 0));
      own_row += is_ours ? 1 : 0;
      if (is_needed) {
        inlet.advance(channel_);
      }
      if (has_outlet) {
        outlet.advance(channel_);
      }
      channel_.note_progress();
    }
    channel_.mover().finish();
    loan.flush(channel_);
    outlet.flush(channel_);
    inlet.flush(channel_);
    channel_.leave_off(group, tokens, own_row);
  }

  /// Sums the groups' sums for each of our tokens.
  EP_DEVICE void sum_groups() const {
    Cursor tokens = channel_.own_tokens(0);
    if (tokens.next == tokens.end) {
      return;
    }
    const int group = lane_index();
    const bool has_inlet = group < context().groups;
    auto inlet = group_slots<Direction::reading>(channel_, group, has_inlet);
    for (; tokens.next < tokens.end; ++tokens.next) {
      const bool is_needed = has_inlet && channel_.sent_to(group)[tokens.next] != 0;
      if (any_lane(is_needed && !inlet.is_ready(channel_))) {
        break;
      }
      sum(is_needed ? part_in(inlet.next()) : Part{}, tokens.next, nullptr);
      if (is_needed) {
        inlet.advance(channel_);
      }
      channel_.note_progress();
    }
    channel_.mover().finish();
    inlet.flush(channel_);
    if (lane_index() == 0) {
      channel_.own_tokens(0) = tokens;
    }
  }

 private:
  /// What one lane brings to a sum.
  struct Part {
    const std::byte* values = nullptr;
    const float* weights = nullptr;
  };

  EP_DEVICE const Context& context() const { return args_.stream.job.context; }
  EP_DEVICE const Call& call() const { return args_.stream.job.call; }
  EP_DEVICE float* weights_in(std::byte* slot) const {
    return reinterpret_cast<float*>(slot + args_.stream.weights_offset);
  }
  EP_DEVICE Part part_in(std::byte* slot) const { return {slot, weights_in(slot)}; }
  EP_DEVICE const std::byte* values_of(const Bf16* rows, ptrdiff_t row) const {
    return reinterpret_cast<const std::byte*>(rows) + row * call().row_bytes;
  }

  /// Into `slot` or, if that is null, with the biases into the result for `token`.
  EP_DEVICE void sum(const Part& part, ptrdiff_t token, std::byte* slot) const {
    RowList rows;
    if (slot == nullptr && args_.bias_count > 0) {
      const Bf16* bias = lane_index() == 0 ? args_.biases[0] : args_.biases[1];
      rows.add(lane_index() < args_.bias_count ? values_of(bias, token) : nullptr);
    }
    rows.add(part.values, 1, part.weights);
    std::byte* out = slot != nullptr ? slot : args_.summed_values + token * call().row_bytes;
    channel_.mover().sum(rows, call().row_bytes, out);
    if (lane_index() < call().topk) {
      float total = 0;
      for (const RowList::Entry& entry : rows) {
        total += entry.extra != nullptr ? load_value(entry.extra + lane_index()) : 0.0F;
      }
      float* weights = slot != nullptr ? weights_in(slot) : args_.summed_weights + token * call().topk;
      store_value(weights + lane_index(), total);
    }
  }

  const StreamCombine& args_;
  Channel& channel_;
};

EP_DEVICE void run(const StreamCombine& args) {
  run_channel(args.stream, [&](Channel& channel) {
    const Combiner combiner(args, channel);
    const int groups = channel.context().groups;
    if (!exchange_windows(channel)) {
      return;
    }
    channel.drive([&] {
      combiner.return_rows();
      for (int group = 0; group < groups; ++group) {
        combiner.sum_lanes(group);
      }
      if (groups > 1) {
        combiner.sum_groups();
      }
    });
  });
}

}  // namespace wheelhouse::ep::cuda::device
