#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "core/error.hpp"

// The words for what the CPU finds during a call, and a GPU's kernels report afterwards.

namespace wheelhouse::ep::complaints {

inline std::string bad_expert(int64_t token, int64_t slot, int64_t id, int experts) {
  return text("topk_idx[", token, ", ", slot, "] is ", id, "; it must be -1, or below num_experts, ",
              experts);
}

inline std::string unsent_slot(int64_t token, int64_t expert) {
  return text("topk_idx gives token ", token, " expert ", expert,
              ", to which the handle's dispatch did not send it");
}

inline std::string other_call(int peer, const std::string& theirs) {
  return text("rank ", peer, " called ", theirs, "; all ranks must make the same calls in the same order");
}

inline std::string unreachable(int peer, const std::string& cause) {
  return text("rank ", peer, " cannot be reached (", cause, ")");
}

inline std::string no_answer(int peer, std::chrono::duration<double> timeout) {
  return text("rank ", peer, " did not answer within ", timeout.count(), " s");
}

inline std::string unmapped_pair(int rank, int peer, const std::string& obstacle) {
  return text("ranks ", rank, " and ", peer,
              " are in one NVLink group, but use the network, which is slower: ", obstacle);
}

}  // namespace wheelhouse::ep::complaints
