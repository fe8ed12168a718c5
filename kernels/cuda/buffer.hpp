#pragma once

#include "core/call_gate.hpp"
#include "cuda/high_throughput.hpp"
#include "cuda/low_latency.hpp"

namespace wheelhouse::ep {

/// One rank's end of expert parallelism on a GPU. Its calls are those of CpuBuffer, on device memory, but
/// they only queue work on a stream. So what a kernel finds wrong is thrown by a later call, or by `check`.
/// The caller keeps the work of successive calls in order, as by giving them one stream.
class CudaBuffer {
 public:
  using Handle = cuda::Routes;

  /// Collective.
  CudaBuffer(BufferOptions options, cuda::DeviceOptions device, const AllGather& all_gather);
  CudaBuffer(const CudaBuffer&) = delete;
  CudaBuffer& operator=(const CudaBuffer&) = delete;
  ~CudaBuffer();

  /// Holds for the calls that follow.
  void place(cuda::Placement placement);

  /// Lets the stream finish and meets the peers, for a few seconds at most, then frees everything. It throws
  /// what no call has thrown yet, and may be called again.
  void destroy();

  /// An InvalidArgument once the buffer is destroyed.
  const cuda::Mesh& mesh() const;
  /// Throws what the kernels that have finished by now have found.
  void check();

  void count_routes(const TopK& topk, int experts, const RouteCounts& out);
  cuda::Dispatched dispatch(const Payload& payload, const Routing& routing);
  cuda::Dispatched dispatch(const Payload& payload, std::shared_ptr<const cuda::Routes> routes);
  Combined combine(const CombineInput& input, const cuda::Routes& routes);

  Receipt low_latency_dispatch(const LowLatencyDispatchInput& input, LowLatencyDispatched& result);
  Receipt low_latency_combine(const LowLatencyCombineInput& input);
  /// Launches the receiving half, on the stream of the sending half, unless that has happened.
  void receive(Receipt receipt);
  /// The same for whichever is due, so that another stream can wait for it before the next call.
  void receive_due();
  void resynchronize();

  void set_masked(int rank, bool masked);
  void clear_masks();
  /// Into int32 [ranks] on the device.
  void copy_masks(int32_t* out);

 private:
  template <typename Action>
  void receiving(const Action& action);
  template <typename Action>
  auto locally(const Action& action);
  template <typename Action>
  auto collectively(const Action& action);
  void set_masks(int first, int count, bool masked);
  void take_leave() const;
  void release();

  CallGate gate_;
  cuda::Placement placement_;
  std::unique_ptr<cuda::Mesh> mesh_;
  std::unique_ptr<cuda::Launcher> launcher_;
  std::unique_ptr<cuda::HighThroughput> high_throughput_;
  DueHalf due_;
};

}  // namespace wheelhouse::ep
