#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "fabric/libfabric.hpp"

namespace wheelhouse::ep {

/// A double of libfabric with the cxi provider, as fi_cxi(7) describes it, at its most unhelpful. From a seed
/// it reorders writes, atomics and completions, reads sources late, and says -FI_EAGAIN. It demands offsets,
/// bound and enabled regions, provider keys and the closing order, and completes an operation before its
/// bytes land unless asked for FI_DELIVERY_COMPLETE. All endpoints opened through one double are on one
/// network.
class StrictCxi {
 public:
  struct Behaviour {
    uint64_t seed = 0;
    size_t queue_depth = 64;
    size_t largest_message = 1 << 20;
    /// Accepts FI_FENCE and does nothing about it.
    bool ignores_fences = false;
    bool has_atomic_sum = true;
    /// What fi_setopt returns.
    int option_status = 0;
    /// Without it, cxi cannot do without CUDA calls.
    bool has_gdrcopy = true;
    bool has_hybrid_descriptors = true;
    /// As under CXI_FORK_SAFE, host memory can be registered only in whole pages.
    bool is_fork_safe = false;
    /// If not, a running kernel sees a write to its GPU's memory later than the atomics that follow it.
    bool gpus_order_writes = true;
    std::vector<std::string> nics{"cxi1", "cxi0"};
  };

  enum class Link { up, stalled, down };

  explicit StrictCxi(Behaviour behaviour);
  ~StrictCxi();

  const Libfabric& library() const;

  /// For the endpoint whose region starts at `region`.
  void set_link(const void* region, Link link);
  /// The write to this offset, on any endpoint, waits until another offset is named.
  void delay_write_to(std::optional<size_t> offset);

  /// What a real cxi would have refused. Objects that are still open count too.
  std::vector<std::string> violations() const;
  size_t most_in_flight() const;
  /// The operations whose source cxi has registered itself, as it does outside its hybrid descriptor mode.
  size_t ignored_descriptors() const;
  /// The CUDA device of each region that peers may write to; nothing for host memory.
  std::vector<std::optional<int>> registrations() const;

  struct Network;

 private:
  std::unique_ptr<Network> network_;
};

}  // namespace wheelhouse::ep
