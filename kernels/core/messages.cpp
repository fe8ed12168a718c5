#include "core/messages.hpp"

#include <algorithm>

#include "core/complaints.hpp"
#include "core/error.hpp"

namespace wheelhouse::ep {
namespace {

constexpr size_t kHintUnit = 128;

const char* name_of(Operation operation) {
  switch (operation) {
    case Operation::barrier:
      return "a barrier";
    case Operation::dispatch:
      return "dispatch";
    case Operation::cached_dispatch:
      return "dispatch with a handle";
    case Operation::combine:
      return "combine";
    case Operation::low_latency_dispatch:
      return "low_latency_dispatch";
    case Operation::low_latency_combine:
      return "low_latency_combine";
    case Operation::layout:
      return "get_dispatch_layout";
  }
  return "nothing";
}

size_t largest_slot(size_t hidden_bytes) {
  if (hidden_bytes > INT32_MAX / 2) {
    throw InvalidArgument("hidden_bytes cannot be ", hidden_bytes);
  }
  const auto bytes = static_cast<int32_t>(hidden_bytes);
  return SlotFormat({.operation = Operation::dispatch,
                     .row_bytes = bytes,
                     .scales = bytes / 128 + 1,
                     .topk = kMostTopK,
                     .has_weights = 1})
      .bytes();
}

}  // namespace

std::string Call::describe() const {
  std::string details;
  const auto add = [&](const char* name, uint64_t value) {
    if (value != 0) {
      details += text(details.empty() ? " (" : ", ", name, " ", value);
    }
  };
  add("bytes per row", row_bytes);
  add("scales per row", scales);
  add("FP8 form", static_cast<uint64_t>(quantization));
  add(has_weights != 0 ? "top-k with weights" : "top-k", topk);
  add("num_experts", experts);
  add("num_max_dispatch_tokens_per_rank", most_tokens);
  add("channels for its num_sms", channels);
  add("handle", handle);
  return name_of(operation) + details + (details.empty() ? "" : ")");
}

void Call::require_same(const Call& theirs, int peer) const {
  if (*this != theirs) {
    throw InvalidArgument("this rank called ", describe(), ", but ",
                          complaints::other_call(peer, theirs.describe()));
  }
}

SlotFormat::SlotFormat(const Call& call) {
  const size_t weights = call.has_weights != 0 ? call.topk : 0;
  const size_t ids = call.operation == Operation::dispatch ? weights : 0;
  offsets_[kScales] = call.row_bytes;
  offsets_[kIds] = offsets_[kScales] + call.scales * sizeof(float);
  offsets_[kWeights] = offsets_[kIds] + ids * sizeof(int64_t);
  offsets_[kFieldCount] = offsets_[kWeights] + weights * sizeof(float);
}

size_t nvl_size_hint(const Topology& topology, size_t hidden_bytes, size_t slots, size_t pooled_rows) {
  const size_t slot = largest_slot(hidden_bytes);
  const size_t rings = Layout::nvl_bytes_for(topology, slot, (slots + 1) / 2, true);
  const size_t pool = pooled_rows * slot + kFieldCount * kArrayAlignment;
  return round_up(pooled_rows == 0 || rings == 0 ? rings : std::max(rings, kMostRingBytes + pool), kHintUnit);
}

size_t rdma_size_hint(const Topology& topology, size_t hidden_bytes, size_t slots) {
  return round_up(Layout::rdma_bytes_for(topology, largest_slot(hidden_bytes), slots), kHintUnit);
}

size_t low_latency_size_hint(int most_tokens, int hidden, int ranks, int experts) {
  constexpr int largest = 1 << 20;
  const size_t local_experts = Topology(ranks, 1).experts_per_rank(experts);
  if (most_tokens < 1 || most_tokens > largest || int64_t{most_tokens} * experts > INT32_MAX) {
    throw InvalidArgument("num_max_dispatch_tokens_per_rank cannot be ", most_tokens);
  }
  if (hidden < 1 || hidden > largest || hidden % 8 != 0) {
    throw InvalidArgument("hidden must be a positive multiple of 8, at most ", largest, ", not ", hidden);
  }
  // The largest message is a combine that returns a row for each token from each local expert.
  const size_t rows = local_experts * most_tokens;
  const size_t message = low_latency_rows_offset(rows) + rows * hidden * sizeof(uint16_t);
  return round_up(Layout::low_latency_bytes_for(ranks, message), kHintUnit);
}

}  // namespace wheelhouse::ep
