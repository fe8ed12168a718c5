#include "cpu/buffer.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/error.hpp"
#include "cpu/meeting.hpp"

namespace wheelhouse::ep {
namespace {

/// Stays, polling, until the peers have what we sent and have finished too: some providers move a peer's
/// writes only while their target polls. A peer that is late or lost is no error here.
void take_leave(Mesh& mesh, const LowLatencyExchange& exchange) {
  const auto limit = std::min(mesh.options().timeout, kLongestShutdown);
  const Layout& layout = mesh.layout();
  std::vector<int> peers = exchange.active_peers();
  const auto drop = [&](const LostPeers& lost) {
    std::erase_if(peers, [&](int peer) { return lost.contains(peer); });
  };
  drop(await_quiet(mesh, limit, peers));
  for (const int peer : peers) {
    ++mesh.counter(layout.shutdown_signal(peer).ours);
    mesh.signal(peer, mesh.path_to(peer), layout.shutdown_signal(mesh.rank()).theirs, 1);
  }
  drop(await_handshakes(mesh, limit, peers, [&](int peer) { return layout.shutdown_signal(peer); }));
  drop(await_quiet(mesh, std::min(limit, kLongestConfirmation), peers));
}

}  // namespace

CpuBuffer::CpuBuffer(const BufferOptions& options, const AllGather& all_gather)
    : BufferBase(options),
      mesh_(std::make_unique<Mesh>(options, options.for_set_up(all_gather))),
      exchange_(std::make_unique<LowLatencyExchange>(*mesh_)) {}

CpuBuffer::~CpuBuffer() {
  try {
    destroy();
  } catch (...) {  // NOLINT(bugprone-empty-catch): an interrupt in the shutdown; all is freed regardless.
  }
}

void CpuBuffer::destroy() {
  if (gate_.is_forked()) {
    std::ignore = mesh_.release();  // Its polling thread and its endpoint are the parent's.
    return;
  }
  const auto lock = gate_.enter();
  due_.drop();
  const std::unique_ptr<Mesh> mesh = std::move(mesh_);
  const std::unique_ptr<LowLatencyExchange> exchange = std::move(exchange_);
  // After a call has failed, a late peer may still be reading our rows, and must not find zeros there.
  if (!mesh || gate_.is_broken()) {
    return;
  }
  mesh->results().stop_keeping();
  if (mesh->network() != nullptr) {
    take_leave(*mesh, *exchange);
  }
}

Mesh& CpuBuffer::mesh() const {
  if (!mesh_) {
    throw InvalidArgument("the buffer has been destroyed");
  }
  return *mesh_;
}

void CpuBuffer::begin_call(bool /*is_receiving*/) { std::ignore = mesh(); }

template <typename Action>
auto CpuBuffer::high_throughput(const Action& action) {
  return with_all_ranks([&] {
    auto result = action();
    // The two modes share the RDMA buffer, and a low-latency call sends without asking first.
    if (mesh_->options().low_latency_mode && mesh_->topology().groups() > 1) {
      Meeting::hold(*mesh_, {});
    }
    return result;
  });
}

void CpuBuffer::count_routes(const TopK& topk, int experts, const RouteCounts& out) const {
  ep::count_routes(mesh().topology(), topk, experts, out);
}

Dispatched CpuBuffer::dispatch(const Payload& payload, const Routing& routing) {
  return high_throughput([&] {
    Dispatched result = ep::dispatch(*mesh_, payload, routing, dispatches_);
    ++dispatches_;
    return result;
  });
}

Dispatched CpuBuffer::dispatch(const Payload& payload, std::shared_ptr<const Routes> routes) {
  return high_throughput([&] { return dispatch_again(*mesh_, payload, std::move(routes)); });
}

Combined CpuBuffer::combine(const CombineInput& input, const Routes& routes) {
  return high_throughput([&] { return ep::combine(*mesh_, input, routes); });
}

ReceivingHalf CpuBuffer::send_tokens(const LowLatencyDispatchInput& input, LowLatencyDispatched& result) {
  return ep::low_latency_dispatch(*exchange_, input, result);
}

ReceivingHalf CpuBuffer::return_rows(const LowLatencyCombineInput& input) {
  return ep::low_latency_combine(*exchange_, input);
}

void CpuBuffer::write_masks(int first, int count, bool masked) {
  mesh_->options().require_low_latency_mode();
  // A rank that was masked when a call was sent has no message in it.
  if (!masked) {
    due_.finish();
  }
  for (int rank = first; rank < first + count; ++rank) {
    exchange_->set_masked(rank, masked);
  }
}

void CpuBuffer::read_masks(int32_t* out) {
  mesh_->options().require_low_latency_mode();
  for (int rank = 0; rank < mesh_->topology().ranks(); ++rank) {
    out[rank] = exchange_->is_masked(rank) ? 1 : 0;
  }
}

bool CpuBuffer::is_masked(int rank) const {
  const auto lock = gate_.enter();
  mesh().topology().require_rank(rank);
  return exchange_->is_masked(rank);
}

}  // namespace wheelhouse::ep
