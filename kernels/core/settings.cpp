#include "core/settings.hpp"

#include <sstream>

#include "core/error.hpp"
#include "core/layout.hpp"

namespace wheelhouse::ep {

std::string BufferSettings::shared() const {
  return text("protocol=", kProtocolVersion, " ranks=", ranks, " nvl_group_size=", nvl_group_size,
              " num_nvl_bytes=", nvl_bytes, " num_rdma_bytes=", rdma_bytes,
              " low_latency_mode=", low_latency_mode,
              " allow_nvlink_for_low_latency_mode=", allow_nvlink_for_low_latency);
}

void BufferSettings::require_valid() const {
  topology().require_rank(rank);
  const Layout layout(topology(), nvl_bytes, rdma_bytes);
  if (low_latency_mode && rdma_bytes < Layout::low_latency_bytes_for(ranks, kCacheLine)) {
    throw InvalidArgument("low_latency_mode needs num_rdma_bytes from get_low_latency_rdma_size_hint, not ",
                          rdma_bytes);
  }
  if (is_elastic) {
    require_low_latency_mode();
    require_shrink();
  }
}

void BufferSettings::require_low_latency_mode() const {
  if (!low_latency_mode) {
    throw InvalidArgument("this call needs a buffer made with low_latency_mode=True");
  }
}

void BufferSettings::require_shrink() const {
  if (!enable_shrink) {
    throw InvalidArgument("masks need a buffer made with enable_shrink=True");
  }
}

void require_same_settings(int rank, const std::string& settings, int other_rank, const std::string& others) {
  std::istringstream first(settings);
  std::istringstream second(others);
  for (std::string expected, found; first >> expected && second >> found;) {
    if (expected != found) {
      throw InvalidArgument("rank ", rank, " has ", expected, ", but rank ", other_rank, " has ", found,
                            "; use ", expected, " on every rank");
    }
  }
}

}  // namespace wheelhouse::ep
