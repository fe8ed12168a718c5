#include "core/calls.hpp"

#include "core/error.hpp"

namespace wheelhouse::ep {
namespace {

Call call_for(Operation operation, const Payload& payload) {
  if (payload.tokens < 0 || payload.row_bytes < 1 || payload.row_bytes % 16 != 0 || payload.scale_count < 0) {
    throw InvalidArgument("a row of x must be a positive multiple of 16 bytes, not ", payload.row_bytes);
  }
  return {.operation = operation, .row_bytes = payload.row_bytes, .scales = payload.scale_count};
}

Call call_for(Operation operation, const Layout& layout, const LowLatencyShape& shape, const TopK& topk) {
  const size_t least =
      low_latency_size_hint(shape.most_tokens, shape.hidden, layout.topology().ranks(), shape.experts);
  if (layout.rdma_buffer().size < least) {
    throw InvalidArgument("num_rdma_bytes is ", layout.rdma_buffer().size,
                          ", and num_max_dispatch_tokens_per_rank=", shape.most_tokens,
                          ", hidden=", shape.hidden, ", num_experts=", shape.experts, " need ", least,
                          "; Buffer.get_low_latency_rdma_size_hint gives that size");
  }
  if (topk.tokens > shape.most_tokens) {
    throw InvalidArgument("there are ", topk.tokens, " tokens, and num_max_dispatch_tokens_per_rank is ",
                          shape.most_tokens, "; raise that on all ranks, or send fewer at a time");
  }
  topk.require_valid_shape();
  return {.operation = operation,
          .row_bytes = shape.hidden * static_cast<int>(sizeof(Bf16)),
          .experts = shape.experts,
          .most_tokens = shape.most_tokens};
}

void require_few_experts(const Topology& topology, int experts) {
  if (const int local_experts = topology.experts_per_rank(experts); local_experts > kMostLocalExperts) {
    throw InvalidArgument("dispatch allows ", kMostLocalExperts, " experts per rank, not ", local_experts);
  }
}

}  // namespace

Call layout_call(const Topology& topology, const TopK& topk, int experts) {
  topk.require_valid_shape();
  require_few_experts(topology, experts);
  return {.operation = Operation::layout, .experts = experts};
}

Call dispatch_call(const Topology& topology, const Payload& payload, const Routing& routing) {
  Call call = call_for(Operation::dispatch, payload);
  call.experts = routing.experts;
  require_few_experts(topology, routing.experts);
  // A meeting's message has a count for each expert, or one for each group.
  if (topology.groups() > kMostLocalExperts) {
    throw InvalidArgument("dispatch allows ", kMostLocalExperts, " groups, not ", topology.groups());
  }
  if (routing.expert_alignment < 1 || routing.worst_tokens < 0) {
    throw InvalidArgument("expert_alignment must be positive, and num_worst_tokens must not be negative");
  }
  if (routing.worst_tokens > 0 && !routing.topk) {
    throw InvalidArgument("num_worst_tokens needs topk_idx and topk_weights");
  }
  if (routing.topk) {
    if (routing.topk->tokens != payload.tokens) {
      throw InvalidArgument("x has ", payload.tokens, " tokens, and topk_idx has ", routing.topk->tokens);
    }
    routing.topk->require_valid_shape();
    call.topk = routing.topk->slots;
    call.has_weights = 1;
  }
  return call;
}

Call cached_dispatch_call(const Payload& payload, const RouteSummary& routes) {
  Call call = call_for(Operation::cached_dispatch, payload);
  call.handle = routes.id;
  if (payload.tokens != routes.tokens) {
    throw InvalidArgument("x has ", payload.tokens, " tokens, and the handle was made for ", routes.tokens);
  }
  return call;
}

Call combine_call(const CombineInput& input, const RouteSummary& routes, std::optional<int> received_rows) {
  if (received_rows ? input.rows != *received_rows && input.rows != routes.result_rows
                    : input.rows > routes.result_rows) {
    throw InvalidArgument("x has ", input.rows, " rows, and the handle's dispatch gave ", routes.result_rows);
  }
  if (input.hidden < 1 || input.hidden % 8 != 0 || input.hidden > INT32_MAX / 2) {
    throw InvalidArgument("a row of x must be a positive multiple of 8 values, not ", input.hidden);
  }
  if (input.topk && (*input.topk < 0 || *input.topk > kMostTopK)) {
    throw InvalidArgument("topk_weights has ", *input.topk, " slots, and top-k is at most ", kMostTopK);
  }
  if (input.biases.size() > 2) {
    throw InvalidArgument("bias is one tensor or a pair, not ", input.biases.size());
  }
  return {.operation = Operation::combine,
          .row_bytes = input.hidden * static_cast<int>(sizeof(Bf16)),
          .topk = input.topk.value_or(0),
          .has_weights = input.topk ? 1 : 0,
          .handle = routes.id};
}

Call low_latency_dispatch_call(const Layout& layout, const LowLatencyDispatchInput& input) {
  Call call = call_for(Operation::low_latency_dispatch, layout, input.shape, input.topk);
  call.quantization = input.quantization;
  if (input.quantization != Quantization::none) {
    const bool is_packed = input.quantization == Quantization::fp8_ue8m0;
    const int channels_per_word = is_packed ? 4 * kChannelsPerScale : kChannelsPerScale;
    if (input.shape.hidden % channels_per_word != 0) {
      throw InvalidArgument("with ", is_packed ? "use_ue8m0" : "use_fp8", ", hidden must be a multiple of ",
                            channels_per_word, ", not ", input.shape.hidden);
    }
    call.row_bytes = input.shape.hidden;
    call.scales = input.shape.hidden / channels_per_word;
  }
  return call;
}

Call low_latency_combine_call(const Layout& layout, const LowLatencyCombineInput& input) {
  return call_for(Operation::low_latency_combine, layout, input.shape, input.topk);
}

void require_own_routes(const Topology& topology, int rank, const RouteSummary& routes) {
  if (routes.topology != topology || routes.rank != rank) {
    throw InvalidArgument("the handle was made by rank ", routes.rank, " of ", routes.topology.ranks(),
                          " in groups of ", routes.topology.lanes(), ", and this is rank ", rank, " of ",
                          topology.ranks(), " in groups of ", topology.lanes());
  }
}

void require_pipe_room(const Layout& layout, bool with_staging, const SlotFormat& format) {
  const Topology& topology = layout.topology();
  topology.require_equal_groups();
  if (const size_t least = Layout::nvl_bytes_for(topology, format.bytes(), 1, with_staging);
      layout.rings().size < least) {
    if (layout.nvl_buffer().size >= least) {
      throw InvalidArgument("rows of ", format.bytes(), " bytes are too long for ", topology.ranks(),
                            " ranks, whose rings have ", layout.rings().size, " bytes together");
    }
    throw InvalidArgument("num_nvl_bytes is ", layout.nvl_buffer().size, ", and these rows need at least ",
                          least, "; Config.get_nvl_buffer_size_hint gives a good size");
  }
  if (const size_t least = Layout::rdma_bytes_for(topology, format.bytes(), 1);
      layout.rdma_buffer().size < least) {
    throw InvalidArgument(
        "num_rdma_bytes is ", layout.rdma_buffer().size, ", and these rows need at least ", least,
        " between ", topology.groups(), " groups of ", topology.lanes(),
        "; Config.get_rdma_buffer_size_hint gives a good size, for the same nvl_group_size");
  }
}

LowLatencyDispatched allocate_low_latency_results(const Call& call, int ranks,
                                                  const std::function<Block(size_t)>& allocate) {
  const size_t rows = static_cast<size_t>(call.experts) * call.most_tokens;
  return {.values = allocate(rows * call.row_bytes),
          .scales = allocate(rows * call.scales * sizeof(float)),
          .counts = allocate(call.experts / ranks * sizeof(int32_t)),
          .source_tokens = allocate(rows * sizeof(int32_t)),
          .ranges = allocate(call.experts * sizeof(int64_t))};
}

}  // namespace wheelhouse::ep
