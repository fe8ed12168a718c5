#include "cuda/low_latency.hpp"

#include "core/calls.hpp"

namespace wheelhouse::ep::cuda {
namespace {

template <typename Value>
Value* as(const Block& block) {
  return reinterpret_cast<Value*>(block.get());
}

/// The host does not know how many rows a rank receives, so this is a warp for each of the most that it can.
Grid grid_for_entries(const Launcher& launcher, const Call& call) {
  return launcher.warps_for(int64_t{call.experts} * call.most_tokens);
}

/// A warp for each peer, in few blocks: one that spins keeps large kernels off its multiprocessor.
Grid grid_for_waiting(const Launcher& launcher, int ranks) {
  const int warps = std::min(ranks, launcher.blocks(1).warps);
  return {(ranks + warps - 1) / warps, warps};
}

}  // namespace

ReceivingHalf low_latency_dispatch(const Launcher& launcher, const Placement& placement,
                                   const LowLatencyDispatchInput& input, LowLatencyDispatched& result) {
  const Call call = low_latency_dispatch_call(launcher.mesh().layout(), input);
  require_aligned("x", input.values);
  const int ranks = launcher.mesh().topology().ranks();
  const size_t most_entries = static_cast<size_t>(call.experts) * call.most_tokens;
  result = allocate_low_latency_results(call, ranks, placement.allocate);
  const Block positions = placement.allocate(
      (most_entries + static_cast<size_t>(input.topk.tokens) * input.topk.slots) * sizeof(int32_t));

  Stream stream = placement.stream;
  const PlanDispatch plan{launcher.job(call, stream), input.topk, as<int32_t>(positions) + most_entries};
  launcher.launch(plan, launcher.warps_for(ranks), stream);
  launcher.launch(SendTokens{plan, input.values}, launcher.warps_for(input.topk.tokens), stream);

  return [&launcher, stream, call, ranks, result, positions, cumulative = input.cumulative_counts] {
    const Job job = launcher.job(call, stream);
    launcher.launch(AwaitMessages{job}, grid_for_waiting(launcher, ranks), stream);
    launcher.launch(PlaceRows{job, as<int32_t>(result.counts), cumulative, as<int32_t>(result.source_tokens),
                              as<int64_t>(result.ranges), as<int32_t>(positions)},
                    {call.experts / ranks, std::min(ranks, launcher.blocks(1).warps)}, stream);
    launcher.launch(UnpackRows{job, as<int32_t>(positions), result.values.get(), as<uint32_t>(result.scales)},
                    grid_for_entries(launcher, call), stream);
  };
}

ReceivingHalf low_latency_combine(const Launcher& launcher, const Placement& placement,
                                  CombineBuffers& buffers, const LowLatencyCombineInput& input) {
  const Call call = low_latency_combine_call(launcher.mesh().layout(), input);
  require_aligned("x", input.values);
  require_aligned("out", input.out);
  const int ranks = launcher.mesh().topology().ranks();
  const int64_t slots = int64_t{input.topk.tokens} * input.topk.slots;
  const Block terms = placement.allocate(slots * sizeof(Term));

  Stream stream = placement.stream;
  const Job sending = launcher.job(call, stream);
  launcher.launch(PlanCombine{sending, input, as<Term>(terms), buffers.offset_of(input.values)},
                  launcher.warps_for(std::max<int64_t>(ranks, slots / kWarp)), stream);
  launcher.launch(ReturnRows{sending, input.values}, grid_for_entries(launcher, call), stream);
  buffers.set_in_use(input.values);

  return [&launcher, &buffers, stream, call, ranks, terms, topk = input.topk, out = input.out] {
    buffers.set_in_use(nullptr);
    const AwaitMessages awaiting{launcher.job(call, stream), as<Term>(terms), topk.tokens, topk.slots};
    const int64_t pieces = (call.row_bytes + kSumBytes - 1) / kSumBytes;
    launcher.launch(awaiting, grid_for_waiting(launcher, ranks), stream);
    launcher.launch(ReduceTerms{awaiting, out}, launcher.warps_for(topk.tokens * pieces), stream);
  };
}

}  // namespace wheelhouse::ep::cuda
