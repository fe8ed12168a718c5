#pragma once

#include <memory>

#include "core/buffer_base.hpp"
#include "cpu/combine.hpp"
#include "cpu/dispatch.hpp"
#include "cpu/low_latency.hpp"

namespace wheelhouse::ep {

/// One rank's end of expert parallelism on the CPU.
class CpuBuffer final : public BufferBase {
 public:
  using Handle = Routes;

  /// Collective, unless it is elastic.
  CpuBuffer(const BufferOptions& options, const AllGather& all_gather);
  ~CpuBuffer() override;

  /// Delivers what is still on its way and meets the peers, for a few seconds at most, then frees everything
  /// but the results that are still held. It may be called again.
  void destroy();

  /// An InvalidArgument once the buffer is destroyed.
  Mesh& mesh() const;

  void count_routes(const TopK& topk, int experts, const RouteCounts& out) const;
  Dispatched dispatch(const Payload& payload, const Routing& routing);
  Dispatched dispatch(const Payload& payload, std::shared_ptr<const Routes> routes);
  Combined combine(const CombineInput& input, const Routes& routes);

  bool is_masked(int rank) const;

 private:
  template <typename Action>
  auto high_throughput(const Action& action);

  void begin_call(bool is_receiving) override;
  ReceivingHalf send_tokens(const LowLatencyDispatchInput& input, LowLatencyDispatched& result) override;
  ReceivingHalf return_rows(const LowLatencyCombineInput& input) override;
  void bring_into_step() override { exchange_->resynchronize(); }
  void write_masks(int first, int count, bool masked) override;
  void read_masks(int32_t* out) override;
  Links& links() override { return *mesh_; }

  std::unique_ptr<Mesh> mesh_;
  std::unique_ptr<LowLatencyExchange> exchange_;
  uint64_t dispatches_ = 0;
};

}  // namespace wheelhouse::ep
