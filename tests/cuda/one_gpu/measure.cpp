#include <atomic>

#include "cuda/one_gpu/steps.hpp"
#include "kernels/checks.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using Clock = std::chrono::steady_clock;

/// Each round queues several calls, as a model would, and ends when the last rank's stream has finished.
double median_seconds(Workbench& bench, const std::function<void()>& meet, int rounds,
                      const std::function<void()>& call) {
  constexpr int calls = 4;
  std::vector<double> seconds;
  for (int round = 0; round <= rounds; ++round) {
    meet();
    const auto start = Clock::now();
    for (int index = 0; index < calls; ++index) {
      call();
    }
    bench.wait();
    meet();
    seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count() / calls);
  }
  // The first round warms up.
  std::sort(seconds.begin() + 1, seconds.end());
  return seconds[1 + rounds / 2];
}

template <typename Value>
const Value* upload(Workbench& bench, std::vector<Block>& kept, const std::vector<Value>& values) {
  return reinterpret_cast<Value*>(
      kept.emplace_back(bench.upload(values.data(), values.size() * sizeof(Value))).get());
}

}  // namespace

Seconds measure(Ranks ranks, const OpenWorkbench& open, const Load& load) {
  const Topology topology(ranks.options.ranks, ranks.options.nvl_group_size);
  ranks.options.low_latency_mode = false;
  ranks.options.rdma_bytes = 0;
  ranks.device.most_ring_bytes = kMostRingBytes;
  // One result is held for the combines, while the dispatches make others.
  ranks.options.nvl_bytes =
      nvl_size_hint(topology, load.hidden * sizeof(Bf16), 1, size_t{2} * topology.ranks() * load.tokens);
  Seconds result;
  std::atomic<size_t> all_bytes = 0;

  ranks.run(open, [&](StagedBuffer& staged, const std::function<void()>& meet) {
    Workbench& bench = staged.bench();
    CudaBuffer& buffer = staged.on_device();
    Arrays own(reference::Batch::random(buffer.mesh().rank(), {load.tokens}, load.experts, load.hidden,
                                        load.topk, reference::Pattern::full),
               0);
    Routing routing = own.routing(topology, load.experts);
    Payload payload = own.payload();
    std::vector<Block> kept;
    payload.values = reinterpret_cast<const std::byte*>(upload(bench, kept, own.values));
    routing.is_token_in_rank = reinterpret_cast<const bool*>(upload(bench, kept, own.is_token_in_rank));
    routing.slots_per_expert = upload(bench, kept, own.slots_per_expert);
    routing.topk->ids = upload(bench, kept, own.ids);
    routing.weights = upload(bench, kept, own.weights);

    const Dispatched sent = buffer.dispatch(payload, routing);
    const CombineInput input{reinterpret_cast<Bf16*>(sent.fields[kValues].get()), sent.routes->result_rows,
                             load.hidden};
    // Each token comes back times the number of ranks that it went to.
    const Block sums =
        bench.download(buffer.combine(input, *sent.routes).values, own.values.size() * sizeof(Bf16));
    for (size_t at = 0; at < own.values.size(); ++at) {
      const auto* is_in_rank = &own.is_token_in_rank[at / load.hidden * topology.ranks()];
      const auto copies = static_cast<float>(std::count(is_in_rank, is_in_rank + topology.ranks(), 1));
      require_equal(reinterpret_cast<Bf16*>(sums.get())[at],
                    reference::to_bf16(0.0F + copies* reference::from_bf16(own.values[at])),
                    "the benchmark's value", at);
    }

    const size_t bytes = static_cast<size_t>(input.rows) * payload.row_bytes;
    const Block copy = bench.allocate(bytes);
    all_bytes += bytes;
    const Seconds own_seconds{
        median_seconds(bench, meet, load.rounds, [&] { buffer.dispatch(payload, routing); }),
        median_seconds(bench, meet, load.rounds, [&] { buffer.combine(input, *sent.routes); }),
        median_seconds(bench, meet, load.rounds, [&] { bench.copy(copy.get(), input.values, bytes); })};
    if (buffer.mesh().rank() == 0) {
      result = own_seconds;
    }
  });
  result.bytes = all_bytes;
  return result;
}

}  // namespace wheelhouse::ep::cuda
