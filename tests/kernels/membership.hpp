#pragma once

#include <thread>
#include <utility>

#include "core/buffer_base.hpp"
#include "fabric/options.hpp"
#include "kernels/checks.hpp"

// What the tests of elastic buffers share between the back ends.

namespace wheelhouse::ep {

inline void make_elastic(BufferOptions& options) { options.is_elastic = options.enable_shrink = true; }

/// Connects those of `members` that are not yet, and unmasks them. Every rank of `all_gather` must call it.
inline void join(BufferBase& buffer, int rank, const AllGather& all_gather, const std::vector<int>& members) {
  const std::vector<std::string> cards = all_gather(buffer.card());
  std::vector<int> peers;
  // A card serves to carry one answer for each rank.
  Card answers{.addresses = std::vector<std::string>(cards.size())};
  for (const int peer : members) {
    if (std::ranges::count(members, rank) > 0 && !buffer.is_connected(peer)) {
      answers.addresses[peers.emplace_back(peer)] = buffer.admit(peer, cards[peer]);
    }
  }
  const std::vector<std::string> all_answers = all_gather(answers.to_bytes());
  for (const int peer : peers) {
    buffer.connect(peer, Card::from_bytes(all_answers[peer]).addresses[rank]);
    buffer.set_masked(peer, false);
  }
}

/// Checks low-latency calls in any of which a rank may be lost, by the masks that the buffer has after each.
template <typename Buffer>
class MaskFollower {
 public:
  MaskFollower(Buffer& buffer, std::function<std::vector<int32_t>()> read_masks)
      : buffer_(buffer), read_masks_(std::move(read_masks)) {}

  /// Returns the ranks that are masked at the end. `pause` lies between the halves of the dispatch.
  std::vector<int> check(const reference::Batch& batch, int most_tokens, std::chrono::milliseconds pause) {
    pause_ = pause;
    check_low_latency(*this, batch, most_tokens, Quantization::none, masked_);
    return masked_;
  }

  const auto& mesh() const { return buffer_.mesh(); }
  Receipt low_latency_dispatch(const LowLatencyDispatchInput& input, LowLatencyDispatched& result) {
    return buffer_.low_latency_dispatch(input, result);
  }
  Receipt low_latency_combine(const LowLatencyCombineInput& input) {
    return buffer_.low_latency_combine(input);
  }
  void receive(Receipt receipt) {
    std::this_thread::sleep_for(std::exchange(pause_, {}));
    buffer_.receive(receipt);
    masked_.clear();
    for (int rank = 0; const int32_t mask : read_masks_()) {
      masked_.insert(masked_.end(), mask, rank++);
    }
  }

 private:
  Buffer& buffer_;
  std::function<std::vector<int32_t>()> read_masks_;
  std::vector<int> masked_;
  std::chrono::milliseconds pause_{};
};

}  // namespace wheelhouse::ep
