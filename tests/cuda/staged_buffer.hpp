#pragma once

#include "cuda/buffer.hpp"
#include "cuda/workbench.hpp"

namespace wheelhouse::ep::cuda {

/// A CudaBuffer that looks like a CpuBuffer: each call uploads its arrays, waits for its kernels, and
/// downloads its results. So the same checks serve both back ends.
class StagedBuffer {
 public:
  StagedBuffer(CudaBuffer& buffer, Workbench& bench, int sms);

  /// Whether the rows of a combine are put where the peers can read them in place, if there is room.
  bool lends_inputs = true;

  CudaBuffer& on_device() const { return buffer_; }
  Workbench& bench() const { return bench_; }
  const Mesh& mesh() const { return buffer_.mesh(); }
  void set_sms(int sms);
  /// Waits, and throws what the kernels have found.
  void finish();

  /// A WrongResult if a guard word beside an output has changed.
  void count_routes(const TopK& topk, int experts, const RouteCounts& out);
  Dispatched dispatch(const Payload& payload, const Routing& routing);
  Dispatched dispatch(const Payload& payload, std::shared_ptr<const Routes> routes);
  Combined combine(const CombineInput& input, const Routes& routes);
  Receipt low_latency_dispatch(const LowLatencyDispatchInput& input, LowLatencyDispatched& result);
  Receipt low_latency_combine(const LowLatencyCombineInput& input);
  void receive(Receipt receipt);

  // The two halves of `dispatch`.
  Dispatched dispatch_on_device(const Payload& payload, const Routing& routing);
  Dispatched fetch(Dispatched result, const Payload& payload, size_t topk);

 private:
  template <typename Value>
  Value* stage(const Value* values, size_t count, Block place = nullptr);
  TopK stage(const TopK& topk);
  Payload stage(Payload payload);
  Block shared(size_t size) const;

  CudaBuffer& buffer_;
  Workbench& bench_;
  /// The current call's inputs.
  std::vector<Block> staged_;
  std::map<Receipt, std::function<void()>> downloads_;
};

LowLatencyDispatched download(Workbench& bench, const LowLatencyDispatched& result, const Call& call,
                              int ranks);

}  // namespace wheelhouse::ep::cuda
