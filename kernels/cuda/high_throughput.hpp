#pragma once

#include "cuda/launcher.hpp"
#include "cuda/shared_pool.hpp"

namespace wheelhouse::ep::cuda {

/// DeepEP's handle. It owns all that it needs, so it outlives other calls, and even its buffer.
struct Routes : RouteSummary {
  explicit Routes(const RouteSummary& summary) : RouteSummary(summary) {}

  RouteTables tables;
  /// Nothing if the host did not wait to learn it.
  std::optional<int> received_rows;
  /// What `tables` points into.
  std::vector<Block> memory;
};

using Dispatched = DispatchedWith<Routes>;

/// Launches the kernels of one buffer's high-throughput calls. A call is a meeting, then the rows.
class HighThroughput {
 public:
  HighThroughput(const Launcher& launcher, const Placement& placement, const SharedPool& pool)
      : launcher_(launcher), placement_(placement), pool_(pool) {}

  void count_routes(const TopK& topk, int experts, const RouteCounts& out) const;
  /// The only call that waits for the GPU, and with `worst_tokens` only between groups.
  Dispatched dispatch(const Payload& payload, const Routing& routing);
  Dispatched dispatch(const Payload& payload, std::shared_ptr<const Routes> routes);
  Combined combine(const CombineInput& input, const Routes& routes);

 private:
  Streaming plan(Call call, int most_channels) const;
  std::shared_ptr<Routes> new_routes(int tokens, int segments) const;
  std::vector<int64_t> await_counts(Routes& routes, const Routing& routing) const;
  std::array<Block, kFieldCount> allocate_results(const Streaming& stream) const;
  Dispatched send(Streaming stream, const Payload& payload, const Routing& routing,
                  std::shared_ptr<const Routes> routes) const;
  void meet(const Meet& meeting) const;
  void move_rows(const Kernel& kernel, const Streaming& stream) const;

  const Launcher& launcher_;
  const Placement& placement_;
  const SharedPool& pool_;
  /// Calls that have come as far as their meeting, and so the same on all ranks.
  uint64_t calls_ = 0;
};

}  // namespace wheelhouse::ep::cuda
