#pragma once

#include <variant>

#include "core/operations.hpp"
#include "cuda/state.hpp"

// Each kernel's arguments. Its code is the overload of device::run for that type, in cuda/device/.

namespace wheelhouse::ep::cuda {

/// What every kernel is told.
struct Job {
  Context context;
  Call call;
};

/// A handle's arrays. Each rank's tokens are cut into equal segments, and a channel takes whole segments.
struct RouteTables {
  int tokens = 0;
  int segments = 0;
  /// [groups, tokens]: the lanes that each of our tokens went to.
  uint8_t* sent = nullptr;
  /// The same for the tokens that other groups sent us to forward.
  uint8_t* forwarded = nullptr;
  /// [ranks + groups, segments + 1]: the rows that each source's earlier segments gave us, and then the
  /// tokens that they gave us to forward, by group.
  int32_t* before_segment = nullptr;
  /// [ranks + 1] and [groups + 1]: where each source's begin.
  int32_t* first_row = nullptr;
  int32_t* first_forwarded = nullptr;

  constexpr int first_token(int segment) const {
    return static_cast<int>(int64_t{tokens} * segment / segments);
  }
  constexpr int32_t* before(int source) const { return before_segment + ptrdiff_t{source} * (segments + 1); }
};

/// In the place of the number of rows, in the handle of a dispatch that was refused.
constexpr int32_t kNoRoutes = -1;

struct CountRoutes {
  Job job;
  TopK topk;
  RouteCounts out;
};

struct CountSegments {
  Job job;
  const bool* is_token_in_rank;
  RouteTables routes;
  /// [ranks + groups, segments]: the tokens of each segment that go there.
  int32_t* counts;
};

struct Meet {
  Job job;
  /// Ends a call, and so is left out if that call was refused.
  bool is_closing = false;
  // Only for a dispatch without a handle.
  uint64_t serial = 0;
  RouteTables routes;
  const int32_t* counts = nullptr;
  const int32_t* slots_per_expert = nullptr;
};

/// What a dispatch and a combine have in common.
struct Streaming {
  Job job;
  RouteTables routes;
  /// The rows that the caller's arrays have, on the receiving side of the dispatch.
  int rows;
  /// Slots of a pipe for each channel. Powers of two.
  int lane_capacity;
  int group_capacity;
  // As in SlotFormat.
  int ids_offset;
  int weights_offset;
  int lanes_offset;
  int slot_bytes;
  /// [channels, ranks + 2 groups].
  Cursor* cursors;
  /// Whether the ranks have shared pools.
  bool has_windows;
  /// False if some rings are in pinned memory.
  bool allows_bulk;
  /// By Field, where in our region the arrays with `rows` rows lie. All 0 unless that is in the shared pool.
  std::array<uint64_t, kFieldCount> lent;
};

struct StreamDispatch {
  Streaming stream;
  Payload payload;
  const int64_t* ids;
  const float* weights;
  std::array<std::byte*, kFieldCount> results;
};

struct StreamCombine {
  Streaming stream;
  const Bf16* values;
  const float* weights;
  int bias_count;
  std::array<const Bf16*, 2> biases;
  std::byte* summed_values;
  float* summed_weights;
};

struct PlanDispatch {
  Job job;
  TopK topk;
  /// As `topk` in shape: the slot's row in its rank's message, or -1 if an earlier slot has that row.
  int32_t* row_of_slot;
};

struct SendTokens {
  PlanDispatch plan;
  const Bf16* values;
};

/// One slot of one of our tokens, in a low-latency combine.
struct Term {
  const std::byte* row;
  float weight;
  int32_t expert;
};

struct PlanCombine {
  Job job;
  LowLatencyCombineInput input;
  Term* terms;
  /// Where in our region the rows lie, if they are to be lent; else 0.
  uint64_t lent;
};

struct ReturnRows {
  Job job;
  const Bf16* values;
};

struct AwaitMessages {
  Job job;
  /// For a combine: [tokens, slots], whose rows are looked up.
  Term* terms = nullptr;
  int tokens = 0;
  int slots = 0;
};

struct PlaceRows {
  Job job;
  int32_t* counts;
  int32_t* cumulative_counts;
  int32_t* source_tokens;
  int64_t* ranges;
  /// [ranks, L·M]: each entry's place among its expert's rows, or -1.
  int32_t* positions;
};

struct UnpackRows {
  Job job;
  const int32_t* positions;
  std::byte* values;
  uint32_t* scales;
};

struct ReduceTerms {
  AwaitMessages received;
  Bf16* out;
};

struct SetMasks {
  Job job;
  int first;
  int count;
  bool is_masked;
};

struct CopyMasks {
  Job job;
  int32_t* out;
};

struct Resynchronize {
  Job job;
};

struct TakeLeave {
  Job job;
};

using Kernel = std::variant<CountRoutes, CountSegments, Meet, StreamDispatch, StreamCombine, PlanDispatch,
                            SendTokens, PlanCombine, ReturnRows, AwaitMessages, PlaceRows, UnpackRows,
                            ReduceTerms, SetMasks, CopyMasks, Resynchronize, TakeLeave>;

/// How many bytes of a row one warp sums at a time.
constexpr int kSumBytes = 4 * kWarp * 16;

/// The shared memory that a warp needs for bulk copies, in the kernels that make them.
constexpr int kBulkStages = 6;
constexpr int kBulkBytesPerWarp = kBulkStages * kSumBytes;
template <typename Arguments>
constexpr bool kCopiesInBulk =
    std::is_same_v<Arguments, StreamDispatch> || std::is_same_v<Arguments, StreamCombine>;

}  // namespace wheelhouse::ep::cuda
