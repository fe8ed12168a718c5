#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "core/layout.hpp"

// What ranks send each other.

namespace wheelhouse::ep {

enum class Operation : int32_t {
  barrier = 1,
  dispatch,
  cached_dispatch,
  combine,
  low_latency_dispatch,
  low_latency_combine,
  layout
};

enum class Quantization : int32_t { none, fp8, fp8_power_of_two, fp8_ue8m0 };

/// What all ranks must agree on in one call. It heads the call's first message, so within one mode a mismatch
/// is an error on every rank and never a misread row.
struct Call {
  Operation operation = Operation::barrier;
  Quantization quantization = Quantization::none;
  int32_t row_bytes = 0;
  int32_t scales = 0;
  int32_t topk = 0;
  int32_t experts = 0;
  int32_t most_tokens = 0;
  int32_t has_weights = 0;
  /// On a GPU, how many warps each move a share of the tokens.
  int32_t channels = 0;
  /// The dispatch whose handle this call was given.
  uint64_t handle = 0;

  std::string describe() const;
  /// InvalidArgument, naming both calls, unless they are equal.
  void require_same(const Call& theirs, int peer) const;
  bool operator==(const Call&) const = default;
};

/// The four arrays that a high-throughput row is spread over, in this order.
enum Field : size_t { kValues, kScales, kIds, kWeights, kFieldCount };

/// One row in a pipe: its fields back to back, then the lanes that it is for.
class SlotFormat {
 public:
  explicit SlotFormat(const Call& call);

  size_t size(size_t field) const { return offsets_.at(field + 1) - offsets_.at(field); }
  size_t offset(size_t field) const { return offsets_.at(field); }
  size_t lanes_offset() const { return offsets_.back(); }
  size_t bytes() const { return round_up(lanes_offset() + 1, kCacheLine); }

 private:
  std::array<size_t, kFieldCount + 1> offsets_{};
};

/// A low-latency message: this header, `entries` entries, and from the next cache line `rows` rows.
struct LowLatencyHeader {
  Call call;
  int32_t entries = 0;
  int32_t rows = 0;
};

/// In a dispatch, entries share a row when a token names several experts of one rank.
struct LowLatencyEntry {
  int32_t token;
  int32_t local_expert;
  int32_t row;
};

constexpr size_t low_latency_rows_offset(size_t entries) {
  return round_up(sizeof(LowLatencyHeader) + entries * sizeof(LowLatencyEntry), kCacheLine);
}

// DeepEP's size hints. Each leaves room for any top-k, for scales, and for a group that has no shared memory.

/// `pooled_rows` more are for results in a GPU's shared pool.
size_t nvl_size_hint(const Topology& topology, size_t hidden_bytes, size_t slots, size_t pooled_rows = 0);
size_t rdma_size_hint(const Topology& topology, size_t hidden_bytes, size_t slots);
size_t low_latency_size_hint(int most_tokens, int hidden, int ranks, int experts);

}  // namespace wheelhouse::ep
