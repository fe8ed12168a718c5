#include "cuda/staged_buffer.hpp"

#include "core/calls.hpp"
#include "kernels/checks.hpp"

namespace wheelhouse::ep::cuda {

StagedBuffer::StagedBuffer(CudaBuffer& buffer, Workbench& bench, int sms) : buffer_(buffer), bench_(bench) {
  set_sms(sms);
}

void StagedBuffer::set_sms(int sms) {
  buffer_.place({bench_.stream(), sms, [&bench = bench_](size_t size) { return bench.allocate(size); }});
}

void StagedBuffer::finish() {
  staged_.clear();
  bench_.wait();
  buffer_.check();
}

/// Null for an empty array, as with torch.
template <typename Value>
Value* StagedBuffer::stage(const Value* values, size_t count, Block place) {
  if (values == nullptr || count == 0) {
    return nullptr;
  }
  std::byte* start =
      staged_.emplace_back(place ? std::move(place) : bench_.allocate(count * sizeof(Value))).get();
  bench_.copy(start, values, count * sizeof(Value));
  bench_.wait();
  return reinterpret_cast<Value*>(start);
}

Block StagedBuffer::shared(size_t size) const {
  return lends_inputs ? buffer_.allocate_shared(size) : nullptr;
}

TopK StagedBuffer::stage(const TopK& topk) {
  return {stage(topk.ids, static_cast<size_t>(topk.tokens) * topk.slots), topk.tokens, topk.slots};
}

Payload StagedBuffer::stage(Payload payload) {
  payload.values = stage(payload.values, static_cast<size_t>(payload.tokens) * payload.row_bytes);
  payload.scales = stage(payload.scales, sizeof(float) * payload.tokens * payload.scale_count);
  return payload;
}

void StagedBuffer::count_routes(const TopK& topk, int experts, const RouteCounts& out) {
  constexpr size_t guard = 64;
  constexpr char mark = 'G';
  const Topology& topology = mesh().topology();
  const std::array<void*, 4> outputs{out.tokens_per_rank, out.tokens_per_group, out.slots_per_expert,
                                     out.is_token_in_rank};
  const std::array<size_t, 4> sizes{sizeof(int32_t) * topology.ranks(), sizeof(int32_t) * topology.groups(),
                                    sizeof(int32_t) * experts,
                                    static_cast<size_t>(topk.tokens) * topology.ranks()};
  std::array<Block, 4> guarded;
  for (size_t index = 0; index < guarded.size(); ++index) {
    const std::string marks(sizes.at(index) + 2 * guard, mark);
    guarded.at(index) = bench_.upload(marks.data(), marks.size());
  }
  const auto counters = [&](size_t index) {
    return reinterpret_cast<int32_t*>(guarded.at(index).get() + guard);
  };
  buffer_.count_routes(stage(topk), experts,
                       {counters(0), counters(1), counters(2), reinterpret_cast<bool*>(counters(3))});
  finish();
  for (size_t index = 0; index < guarded.size(); ++index) {
    const Block all = bench_.download(guarded.at(index), sizes.at(index) + 2 * guard);
    require_equal(read<char>(all, 0, guard), std::vector(guard, mark), "the guard before output", index);
    require_equal(read<char>(all, guard + sizes.at(index), guard), std::vector(guard, mark),
                  "the guard after output", index);
    std::copy_n(all.get() + guard, sizes.at(index), static_cast<std::byte*>(outputs.at(index)));
  }
}

Dispatched StagedBuffer::fetch(Dispatched result, const Payload& payload, size_t topk) {
  finish();
  const std::array<size_t, kFieldCount> sizes{static_cast<size_t>(payload.row_bytes),
                                              payload.scale_count * sizeof(float), topk * sizeof(int64_t),
                                              topk * sizeof(float)};
  for (size_t field = 0; field < kFieldCount; ++field) {
    result.fields.at(field) =
        bench_.download(result.fields.at(field), result.routes->result_rows * sizes.at(field));
  }
  return result;
}

Dispatched StagedBuffer::dispatch(const Payload& payload, const Routing& routing) {
  return fetch(dispatch_on_device(payload, routing), payload, routing.topk ? routing.topk->slots : 0);
}

Dispatched StagedBuffer::dispatch_on_device(const Payload& payload, const Routing& routing) {
  const size_t tokens = payload.tokens;
  const size_t topk = routing.topk ? routing.topk->slots : 0;
  Routing staged = routing;
  staged.is_token_in_rank = stage(routing.is_token_in_rank, tokens * mesh().topology().ranks());
  staged.slots_per_expert = stage(routing.slots_per_expert, routing.experts);
  staged.topk = routing.topk ? std::optional(stage(*routing.topk)) : std::nullopt;
  staged.weights = stage(routing.weights, tokens * topk);
  Dispatched result = buffer_.dispatch(stage(payload), staged);
  finish();
  return result;
}

Dispatched StagedBuffer::dispatch(const Payload& payload, std::shared_ptr<const Routes> routes) {
  return fetch(buffer_.dispatch(stage(payload), std::move(routes)), payload, 0);
}

Combined StagedBuffer::combine(const CombineInput& input, const Routes& routes) {
  const size_t hidden = input.hidden;
  const size_t topk = input.topk.value_or(0);
  CombineInput staged = input;
  staged.values = stage(input.values, input.rows * hidden, shared(input.rows * hidden * sizeof(Bf16)));
  staged.weights = stage(input.weights, input.rows * topk, shared(input.rows * topk * sizeof(float)));
  for (const Bf16*& bias : staged.biases) {
    bias = stage(bias, routes.tokens * hidden);
  }
  const Combined result = buffer_.combine(staged, routes);
  finish();
  return {bench_.download(result.values, routes.tokens * hidden * sizeof(Bf16)),
          bench_.download(result.weights, routes.tokens * topk * sizeof(float))};
}

LowLatencyDispatched download(Workbench& bench, const LowLatencyDispatched& result, const Call& call,
                              int ranks) {
  // It asks for the arrays in their order.
  const std::array blocks{result.values, result.scales, result.counts, result.source_tokens, result.ranges};
  size_t next = 0;
  return allocate_low_latency_results(call, ranks,
                                      [&](size_t size) { return bench.download(blocks.at(next++), size); });
}

Receipt StagedBuffer::low_latency_dispatch(const LowLatencyDispatchInput& input,
                                           LowLatencyDispatched& result) {
  const int ranks = mesh().topology().ranks();
  const size_t counts_size =
      input.cumulative_counts == nullptr ? 0 : input.shape.experts / ranks * sizeof(int32_t);
  const Block cumulative = counts_size == 0 ? nullptr : bench_.upload(input.cumulative_counts, counts_size);
  LowLatencyDispatched on_device;
  const auto receipt = buffer_.low_latency_dispatch(
      {input.shape, stage(input.values, static_cast<size_t>(input.topk.tokens) * input.shape.hidden),
       stage(input.topk), input.quantization, reinterpret_cast<int32_t*>(cumulative.get())},
      on_device);
  staged_.clear();
  downloads_[receipt] = [=, this, &result] {
    result = download(bench_, on_device, low_latency_dispatch_call(mesh().layout(), input), ranks);
    bench_.copy(input.cumulative_counts, cumulative.get(), counts_size);
  };
  return receipt;
}

Receipt StagedBuffer::low_latency_combine(const LowLatencyCombineInput& input) {
  const LowLatencyShape& shape = input.shape;
  const size_t rows = static_cast<size_t>(shape.experts) * shape.most_tokens;
  const size_t tokens = input.topk.tokens;
  const size_t out_size = tokens * shape.hidden * sizeof(Bf16);
  const Block out = bench_.allocate(out_size);
  const auto receipt = buffer_.low_latency_combine(
      {shape,
       stage(input.values, rows * shape.hidden, lends_inputs ? buffer_.next_combine_buffer(shape) : nullptr),
       stage(input.source_tokens, rows), stage(input.ranges, shape.experts), stage(input.topk),
       stage(input.weights, tokens * input.topk.slots), reinterpret_cast<Bf16*>(out.get())});
  staged_.clear();
  downloads_[receipt] = [=, this] { bench_.copy(input.out, out.get(), out_size); };
  return receipt;
}

void StagedBuffer::receive(Receipt receipt) {
  buffer_.receive(receipt);
  finish();
  downloads_.extract(receipt).mapped()();
  bench_.wait();
}

}  // namespace wheelhouse::ep::cuda
