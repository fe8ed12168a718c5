#include "core/routing.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "core/complaints.hpp"
#include "core/error.hpp"

namespace wheelhouse::ep {

void TopK::require_valid_shape() const {
  if (tokens < 0 || slots < 0 || slots > kMostTopK) {
    throw InvalidArgument("topk_idx has the shape [", tokens, ", ", slots, "], and top-k is at most ",
                          kMostTopK);
  }
}

void TopK::require_valid(int experts) const {
  require_valid_shape();
  for (int token = 0; token < tokens; ++token) {
    for (int slot = 0; slot < slots; ++slot) {
      if (const int64_t id = of(token)[slot]; id < -1 || id >= experts) {
        throw InvalidArgument("", complaints::bad_expert(token, slot, id, experts));
      }
    }
  }
}

void count_routes(const Topology& topology, const TopK& topk, int experts, const RouteCounts& out) {
  const int local_experts = topology.experts_per_rank(experts);
  topk.require_valid(experts);
  const ptrdiff_t ranks = topology.ranks();
  std::fill_n(out.tokens_per_rank, ranks, 0);
  std::fill_n(out.tokens_per_group, topology.groups(), 0);
  std::fill_n(out.slots_per_expert, experts, 0);
  std::fill_n(out.is_token_in_rank, topk.tokens * ranks, false);

  std::vector<int> last_token_of_group(topology.groups(), -1);
  for (int token = 0; token < topk.tokens; ++token) {
    for (const int64_t expert : topk.of(token)) {
      if (expert < 0) {
        continue;
      }
      const int rank = static_cast<int>(expert) / local_experts;
      const int group = topology.group_of(rank);
      ++out.slots_per_expert[expert];
      out.tokens_per_rank[rank] += std::exchange(out.is_token_in_rank[token * ranks + rank], true) ? 0 : 1;
      out.tokens_per_group[group] += std::exchange(last_token_of_group[group], token) == token ? 0 : 1;
    }
  }
}

}  // namespace wheelhouse::ep
