#include "core/layout.hpp"

#include <algorithm>

#include "core/error.hpp"

namespace wheelhouse::ep {
namespace {

constexpr size_t kPage = 4096;
constexpr size_t kLargestBuffer = size_t{1} << 44;

/// Each peer has an inbox and an outbox for each of two turns.
constexpr size_t kBoxesPerPeer = 4;

Extent box(Extent area, int ranks, int peer, size_t which) {
  return area.part(which * ranks + peer, ranks * kBoxesPerPeer);
}

}  // namespace

Layout::Layout(const Topology& topology, size_t nvl_bytes, size_t rdma_bytes, int channels,
               size_t most_ring_bytes)
    : topology_(topology), channels_(channels) {
  if (nvl_bytes > kLargestBuffer || rdma_bytes > kLargestBuffer) {
    throw InvalidArgument("num_nvl_bytes and num_rdma_bytes must each be at most ", kLargestBuffer);
  }
  const size_t ranks = topology.ranks();
  const size_t pipes = static_cast<size_t>(topology.groups()) * (topology.lanes() + 1);
  control_ = {0, 2 * (ranks + pipes * channels_) * kHandshakeBytes};
  mailboxes_ = {control_.end(), ranks * kBoxesPerPeer *
                                    round_up(kMailboxBytes + 2 * channels_ * sizeof(int32_t), kCacheLine)};
  nvl_ = {round_up(mailboxes_.end(), kPage), nvl_bytes};
  rings_ = {nvl_.offset, std::min(nvl_bytes, most_ring_bytes)};
  rdma_ = {round_up(nvl_.end(), kPage), rdma_bytes};
  const size_t state = std::min(rdma_bytes, low_latency_state_bytes(topology.ranks()));
  rdma_payload_ = {rdma_.offset + state, rdma_bytes - state};
}

Extent Layout::shared_pool() const {
  const size_t start = round_up(rings_.end(), kArrayAlignment);
  return {start, (std::max(nvl_.end(), start) - start) / kArrayAlignment * kArrayAlignment};
}

Handshake Layout::handshake(size_t base, size_t index) {
  const size_t start = base + index * kHandshakeBytes;
  return {start, start + kCacheLine};
}

size_t Layout::low_latency_state_bytes(int ranks) { return 2 * kHandshakeBytes * ranks; }

Extent Layout::meeting_inbox(int peer, uint64_t turn) const {
  return box(mailboxes_, topology_.ranks(), peer, turn % 2);
}

Extent Layout::meeting_outbox(int peer, uint64_t turn) const {
  return box(mailboxes_, topology_.ranks(), peer, 2 + turn % 2);
}

Extent Layout::low_latency_inbox(int peer, uint64_t turn) const {
  return box(rdma_payload_, topology_.ranks(), peer, turn % 2);
}

Extent Layout::low_latency_outbox(int peer, uint64_t turn) const {
  return box(rdma_payload_, topology_.ranks(), peer, 2 + turn % 2);
}

Extent Layout::low_latency_outboxes(uint64_t turn) const {
  const Extent first = low_latency_outbox(0, turn);
  return {first.offset, first.size * topology_.ranks()};
}

PipePlace Layout::pipe(size_t index, Extent ring, Extent staging) const {
  const size_t first = 2 * (topology_.ranks() + index * channels_);
  return {handshake(control_.offset, first), handshake(control_.offset, first + 1), ring, staging};
}

PipePlace Layout::lane_pipe(int source_group, int lane, bool with_staging) const {
  const size_t index = topology_.rank_at(source_group, lane);
  const size_t count = topology_.ranks();
  if (!with_staging) {
    return pipe(topology_.groups() + index, rings_.part(index, count), {});
  }
  return pipe(topology_.groups() + index, rings_.part(index, 2 * count),
              rings_.part(count + index, 2 * count));
}

PipePlace Layout::group_pipe(int group) const {
  const size_t count = topology_.groups();
  return pipe(group, rdma_payload_.part(group, 2 * count), rdma_payload_.part(count + group, 2 * count));
}

size_t Layout::nvl_bytes_for(const Topology& topology, size_t slot_bytes, size_t slots, bool with_staging) {
  return topology.lanes() == 1 ? 0 : slot_bytes * slots * topology.ranks() * (with_staging ? 2 : 1);
}

size_t Layout::rdma_bytes_for(const Topology& topology, size_t slot_bytes, size_t slots) {
  return topology.groups() == 1
             ? 0
             : low_latency_state_bytes(topology.ranks()) + 2 * slot_bytes * slots * topology.groups();
}

size_t Layout::low_latency_bytes_for(int ranks, size_t message_bytes) {
  return low_latency_state_bytes(ranks) + round_up(message_bytes, kCacheLine) * kBoxesPerPeer * ranks;
}

}  // namespace wheelhouse::ep
