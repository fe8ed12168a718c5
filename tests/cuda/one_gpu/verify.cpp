#include "cuda/one_gpu/memory_transport.hpp"
#include "cuda/one_gpu/steps.hpp"
#include "kernels/checks.hpp"

namespace wheelhouse::ep::cuda {

void verify_rank(StagedBuffer& buffer, const std::function<void()>& meet) {
  check_every_operation(buffer);
  check_graph_replay(buffer, meet, 1);
  buffer.on_device().resynchronize();

  const int ranks = buffer.mesh().topology().ranks();
  const reference::Batch batch = uneven_batch(1, ranks, 4);
  std::vector<int> others;
  for (int peer = 0; peer < ranks; ++peer) {
    if (peer != buffer.mesh().rank()) {
      buffer.on_device().set_masked(others.emplace_back(peer), true);
    }
  }
  check_low_latency(buffer, batch, 4, Quantization::none, others);
  buffer.on_device().clear_masks();
  check_low_latency(buffer, batch, 4);
}

void verify(Ranks ranks, const OpenWorkbench& open) {
  ranks.options.open_fabric = open_memory_transport;
  ranks.run(open, [](StagedBuffer& buffer, const std::function<void()>& meet) {
    check_graph_replay(buffer, meet, 2);
    // Long rows, of which every other rank's take the rings.
    const int rank = buffer.mesh().rank();
    const Block whole_pool =
        rank % 2 == 0 ? nullptr
                      : buffer.on_device().allocate_shared(buffer.mesh().layout().shared_pool().size);
    check_high_throughput(buffer, uneven_batch(1, buffer.mesh().topology().ranks(), 4, 7168));
  });
  // Now a combine's rows are copied.
  ranks.options.enable_shrink = true;
  ranks.run(open, verify_rank);
}

}  // namespace wheelhouse::ep::cuda
