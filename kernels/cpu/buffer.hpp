#pragma once

#include <memory>

#include "core/call_gate.hpp"
#include "cpu/combine.hpp"
#include "cpu/dispatch.hpp"
#include "cpu/low_latency.hpp"

namespace wheelhouse::ep {

/// One rank's end of expert parallelism on the CPU. Every rank must make the same collective calls in the
/// same order. After an InvalidArgument the buffer can be used again. After anything else that a collective
/// call throws, the ranks are out of step and it can only be destroyed.
class CpuBuffer {
 public:
  using Handle = Routes;

  /// Collective.
  CpuBuffer(BufferOptions options, const AllGather& all_gather);
  CpuBuffer(const CpuBuffer&) = delete;
  CpuBuffer& operator=(const CpuBuffer&) = delete;
  ~CpuBuffer();

  /// Delivers what is still on its way and meets the peers, for a few seconds at most, then frees everything
  /// but the results that are still held. It may be called again.
  void destroy();

  /// An InvalidArgument once the buffer is destroyed.
  Mesh& mesh() const;

  void count_routes(const TopK& topk, int experts, const RouteCounts& out) const;
  Dispatched dispatch(const Payload& payload, const Routing& routing);
  Dispatched dispatch(const Payload& payload, std::shared_ptr<const Routes> routes);
  Combined combine(const CombineInput& input, const Routes& routes);

  // These two only send. Any later collective call first runs a receiving half that is still due.

  Receipt low_latency_dispatch(const LowLatencyDispatchInput& input, LowLatencyDispatched& result);
  Receipt low_latency_combine(const LowLatencyCombineInput& input);
  /// Runs the receiving half, unless that has happened.
  void receive(Receipt receipt);
  /// DeepEP's clean_low_latency_buffer. It is needed only when a rank that timed out is to take part again.
  void resynchronize();

  /// Masks are this rank's own, and need `enable_shrink`.
  void set_masked(int rank, bool masked);
  void clear_masks();
  bool is_masked(int rank) const;
  /// Into int32 [ranks].
  void copy_masks(int32_t* out) const;

 private:
  template <typename Action>
  auto collectively(const Action& action);
  template <typename Action>
  auto high_throughput(const Action& action);
  LowLatencyExchange& exchange() const;

  CallGate gate_;
  std::unique_ptr<Mesh> mesh_;
  std::unique_ptr<LowLatencyExchange> exchange_;
  DueHalf due_;
  uint64_t dispatches_ = 0;
};

}  // namespace wheelhouse::ep
