#include <algorithm>

#include "core/calls.hpp"
#include "core/complaints.hpp"
#include "core/error.hpp"
#include "cpu/low_latency.hpp"

namespace wheelhouse::ep {
namespace {

/// The rows that go back to one source.
struct ReturnedRows {
  std::vector<LowLatencyEntry> entries;
  std::vector<const Bf16*> rows;
};

// The handle is a pair of tensors that the caller could have changed, so nothing in it is trusted.
ReturnedRows parcel_for(int source, int ranks, const LowLatencyCombineInput& input) {
  const LowLatencyShape& shape = input.shape;
  const int64_t rows_per_expert = int64_t{ranks} * shape.most_tokens;
  ReturnedRows parcel;
  for (int expert = 0; expert < shape.experts / ranks; ++expert) {
    const int64_t range = input.ranges[int64_t{expert} * ranks + source];
    const int64_t first = range >> 32;
    const int64_t count = range & 0xFFFFFFFF;
    if (first < 0 || count > shape.most_tokens || first + count > rows_per_expert) {
      throw InvalidArgument("the handle's layout_range is not that of a finished low_latency_dispatch");
    }
    for (int64_t row = expert * rows_per_expert + first; row < expert * rows_per_expert + first + count;
         ++row) {
      const int32_t token = input.source_tokens[row];
      if (token < 0 || token >= shape.most_tokens) {
        throw InvalidArgument("the handle's src_info is not that of a finished low_latency_dispatch");
      }
      parcel.entries.push_back({token, expert, static_cast<int32_t>(parcel.rows.size())});
      parcel.rows.push_back(input.values + row * shape.hidden);
    }
  }
  return parcel;
}

/// It keeps its own copy of the ids and weights, which the caller may reuse as soon as the call returns.
class Reducer {
 public:
  Reducer(const LowLatencyCombineInput& input, int ranks)
      : tokens_(input.topk.tokens),
        slots_(input.topk.slots),
        hidden_(input.shape.hidden),
        local_experts_(input.shape.experts / ranks),
        ids_(input.topk.ids, input.topk.ids + tokens_ * slots_),
        weights_(input.weights, input.weights + tokens_ * slots_),
        out_(input.out) {}

  void reduce(const LowLatencyExchange& exchange, const std::vector<LowLatencyMessage>& messages) const {
    const std::vector<const Bf16*> row_of_slot = match_rows_to_slots(messages);
    std::vector<const Bf16*> rows;
    std::vector<float> weights;
    for (ptrdiff_t token = 0; token < tokens_; ++token) {
      rows.clear();
      weights.clear();
      for (ptrdiff_t slot = token * slots_; slot < (token + 1) * slots_; ++slot) {
        if (row_of_slot[slot] != nullptr) {
          rows.push_back(row_of_slot[slot]);
          weights.push_back(weights_[slot]);
        } else if (ids_[slot] >= 0 && !exchange.is_masked(static_cast<int>(ids_[slot] / local_experts_))) {
          throw InvalidArgument("", complaints::unsent_slot(token, ids_[slot]));
        }
      }
      row_math().weighted_sum(rows, weights.data(), hidden_, out_ + token * hidden_);
    }
  }

 private:
  /// The rows of a token that named one expert twice come in the order of its slots.
  std::vector<const Bf16*> match_rows_to_slots(const std::vector<LowLatencyMessage>& messages) const {
    std::vector<const Bf16*> row_of_slot(ids_.size());
    for (int64_t source = 0; source < std::ssize(messages); ++source) {
      const auto* rows = reinterpret_cast<const Bf16*>(messages[source].rows);
      for (const LowLatencyEntry& entry : messages[source].entries) {
        const int64_t expert = source * local_experts_ + entry.local_expert;
        for (ptrdiff_t slot = entry.token * slots_;
             entry.token < tokens_ && slot < (entry.token + 1) * slots_; ++slot) {
          if (ids_[slot] == expert && row_of_slot[slot] == nullptr) {
            row_of_slot[slot] = rows + entry.row * hidden_;
            break;
          }
        }
      }
    }
    return row_of_slot;
  }

  ptrdiff_t tokens_;
  ptrdiff_t slots_;
  ptrdiff_t hidden_;
  int local_experts_;
  std::vector<int64_t> ids_;
  std::vector<float> weights_;
  Bf16* out_;
};

}  // namespace

ReceivingHalf low_latency_combine(LowLatencyExchange& exchange, const LowLatencyCombineInput& input) {
  const Mesh& mesh = exchange.mesh();
  const LowLatencyShape& shape = input.shape;
  const Call call = low_latency_combine_call(mesh.layout(), input);
  input.topk.require_valid(shape.experts);
  const int ranks = mesh.topology().ranks();
  std::vector<ReturnedRows> parcels(ranks);
  for (int source = 0; source < ranks; ++source) {
    parcels[source] = parcel_for(source, ranks, input);
  }

  for (int step = 1; step <= ranks; ++step) {
    const int peer = (mesh.rank() + step) % ranks;
    const ReturnedRows& parcel = parcels[peer];
    exchange.send(peer, call, parcel.entries, static_cast<int>(parcel.rows.size()), call.row_bytes,
                  [&](std::byte* place) {
                    auto* next = reinterpret_cast<Bf16*>(place);
                    for (const Bf16* row : parcel.rows) {
                      next = std::copy_n(row, shape.hidden, next);
                    }
                  });
  }
  return [&exchange, call, reducer = Reducer(input, ranks)] {
    reducer.reduce(exchange, exchange.receive(call));
  };
}

}  // namespace wheelhouse::ep
