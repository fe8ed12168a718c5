#include "cuda/ranks.hpp"

#include <barrier>
#include <iostream>

#include "core/calls.hpp"
#include "kernels/checks.hpp"
#include "kernels/noticeboard.hpp"

namespace wheelhouse::ep::cuda {

Ranks::Ranks(int ranks, int nvl_group_size) {
  options.ranks = ranks;
  options.nvl_group_size = nvl_group_size;
  device.most_ring_bytes = 256 << 10;
  options.nvl_bytes = 1 << 20;
  options.rdma_bytes = std::max<size_t>(low_latency_size_hint(9, 512, ranks, 4 * ranks), 256 << 10);
  options.low_latency_mode = true;
  options.timeout = std::chrono::seconds(20);
  options.fabric.is_single_host = true;
}

std::string Ranks::run_one(int rank, Workbench& bench, const AllGather& all_gather, const Body& body) const {
  BufferOptions own = options;
  DeviceOptions own_device = device;
  own.rank = rank;
  own_device.open_runtime = [&] { return bench.runtime(); };
  adjust(own, own_device);
  try {
    CudaBuffer buffer(own, own_device, all_gather);
    StagedBuffer staged(buffer, bench, sms);
    body(staged, [&] { all_gather(""); });
    buffer.destroy();
    return "";
  } catch (const std::exception& error) {
    return error.what();
  }
}

std::vector<std::string> Ranks::try_to_run(const OpenWorkbench& open, const Body& body) const {
  const Noticeboard board(options.ranks);
  std::barrier all_done(options.ranks);
  std::vector<std::string> errors(options.ranks);
  std::vector<std::jthread> threads(options.ranks);
  for (int rank = 0; rank < options.ranks; ++rank) {
    threads[rank] = std::jthread([&, rank] {
      const std::unique_ptr<Workbench> bench = open(rank);
      errors[rank] = run_one(rank, *bench, board.for_rank(rank), body);
      // On a shared GPU, freeing the workbench would hold up the ranks that are still at work.
      all_done.arrive_and_wait();
    });
  }
  threads.clear();
  return errors;
}

void Ranks::run(const OpenWorkbench& open, const Body& body) const {
  std::string errors;
  // Said at once, as the other ranks may wait for this one for ever.
  const Body loudly = [&](StagedBuffer& buffer, const std::function<void()>& meet) {
    try {
      body(buffer, meet);
    } catch (const std::exception& error) {
      std::cerr << text(error.what(), "\n");
      throw;
    }
  };
  for (const std::string& error : try_to_run(open, loudly)) {
    errors += error.empty() ? "" : error + "\n";
  }
  if (!errors.empty()) {
    throw Failure("", errors);
  }
}

void check_graph_replay(StagedBuffer& buffer, const std::function<void()>& meet, uint64_t seed) {
  constexpr int tokens = 5;
  constexpr int hidden = 256;
  constexpr int topk = 3;
  Workbench& bench = buffer.bench();
  CudaBuffer& device = buffer.on_device();
  const int ranks = buffer.mesh().topology().ranks();
  const LowLatencyShape shape{tokens, hidden, 4 * ranks};

  // A graph's addresses stay in use for as long as it is replayed.
  std::vector<Block> kept;
  const auto keep = [&](size_t size) { return kept.emplace_back(bench.allocate(size)); };
  const Block values = keep(sizeof(Bf16) * tokens * hidden);
  const Block ids = keep(sizeof(int64_t) * tokens * topk);
  const Block weights = keep(sizeof(float) * tokens * topk);
  const Block lent = device.next_combine_buffer(shape);
  const Block outputs = lent ? lent : keep(sizeof(Bf16) * shape.experts * tokens * hidden);
  const Block out = keep(sizeof(Bf16) * tokens * hidden);
  const LowLatencyDispatchInput input{shape,
                                      reinterpret_cast<Bf16*>(values.get()),
                                      {reinterpret_cast<int64_t*>(ids.get()), tokens, topk},
                                      Quantization::fp8};

  // Making or freeing a graph may wait for the GPU, where no rank may be waiting for this one then.
  meet();
  LowLatencyDispatched result;
  device.place({bench.stream(), 1, keep});
  auto dispatch = bench.capture([&] { device.receive(device.low_latency_dispatch(input, result)); });
  auto combine = bench.capture([&] {
    device.receive(device.low_latency_combine({shape, reinterpret_cast<Bf16*>(outputs.get()),
                                               reinterpret_cast<int32_t*>(result.source_tokens.get()),
                                               reinterpret_cast<int64_t*>(result.ranges.get()), input.topk,
                                               reinterpret_cast<float*>(weights.get()),
                                               reinterpret_cast<Bf16*>(out.get())}));
  });
  buffer.set_sms(2);
  meet();

  for (int replay = 0; replay < 3; ++replay) {
    const auto batch =
        reference::Batch::random(seed + replay, std::vector(ranks, tokens), shape.experts, hidden, topk);
    const Expected expected(batch, buffer.mesh().topology(), buffer.mesh().rank());
    const Arrays own(batch, buffer.mesh().rank());
    bench.copy(values.get(), own.values.data(), own.values.size() * sizeof(Bf16));
    bench.copy(ids.get(), own.ids.data(), own.ids.size() * sizeof(int64_t));
    bench.copy(weights.get(), own.weights.data(), own.weights.size() * sizeof(float));
    // An odd number of calls in a round, so that each graph meets both mailboxes.
    dispatch();
    dispatch();
    const reference::Row rows = expected.low_latency_dispatched(
        download(bench, result, low_latency_dispatch_call(buffer.mesh().layout(), input), ranks), tokens,
        input.quantization, {});
    bench.copy(outputs.get(), rows.data(), rows.size() * sizeof(Bf16));
    combine();
    require_equal(read<Bf16>(bench.download(out, own.values.size() * sizeof(Bf16)), 0, own.values.size()),
                  expected.low_latency_combined({}), "the combine of replay", replay);
  }
  buffer.finish();
  dispatch = combine = nullptr;
  meet();
}

}  // namespace wheelhouse::ep::cuda
