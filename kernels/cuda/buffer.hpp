#pragma once

#include "core/buffer_base.hpp"
#include "cuda/high_throughput.hpp"
#include "cuda/low_latency.hpp"

namespace wheelhouse::ep {

/// One rank's end of expert parallelism on a GPU. Its calls are those of CpuBuffer, on device memory, but
/// they only queue work on a stream. So what a kernel finds wrong is thrown by a later call, or by `check`.
/// The caller keeps the work of successive calls in order, as by giving them one stream.
class CudaBuffer final : public BufferBase {
 public:
  using Handle = cuda::Routes;

  /// Collective, unless it is elastic.
  CudaBuffer(const BufferOptions& options, cuda::DeviceOptions device, const AllGather& all_gather);
  ~CudaBuffer() override;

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

  /// Memory that a combine's peers read in place. Null if the shared pool has no room.
  Block allocate_shared(size_t size);
  /// The same for the next call, if that is a low-latency combine. It must not be written to before the
  /// receiving halves that have been launched are over.
  Block next_combine_buffer(const LowLatencyShape& shape);

 private:
  void begin_call(bool is_receiving) override;
  ReceivingHalf send_tokens(const LowLatencyDispatchInput& input, LowLatencyDispatched& result) override;
  ReceivingHalf return_rows(const LowLatencyCombineInput& input) override;
  void bring_into_step() override;
  void write_masks(int first, int count, bool masked) override;
  void read_masks(int32_t* out) override;
  Links& links() override { return *mesh_; }
  void relink(int peer) override { launcher_->relink(peer); }

  void take_leave() const;
  void release();

  cuda::Placement placement_;
  std::unique_ptr<cuda::Mesh> mesh_;
  std::unique_ptr<cuda::Launcher> launcher_;
  std::unique_ptr<cuda::SharedPool> pool_;
  std::unique_ptr<cuda::CombineBuffers> combine_buffers_;
  std::unique_ptr<cuda::HighThroughput> high_throughput_;
};

}  // namespace wheelhouse::ep
