#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "core/routing.hpp"

// Where everything lies in a rank's region. All ranks have the same layout, so an offset is valid on any
// peer.
//
//     | control: counters, mailboxes | NVL buffer: rings, pool | RDMA buffer: low-latency state, payload |
//
// Every counter only grows, has 64 bits, has one writer, and starts at zero. All low-latency state is in the
// RDMA buffer, at places that no call's shapes affect, so zeroing that buffer restarts the mode.

namespace wheelhouse::ep {

/// Ranks must agree on it. It changes with the layout or the meaning of any message.
constexpr int kProtocolVersion = 2;

constexpr size_t kCacheLine = 64;
/// That of torch's tensors on a GPU.
constexpr size_t kArrayAlignment = 512;
/// On a GPU, the rings have no use for more of the NVL buffer than this.
constexpr size_t kMostRingBytes = size_t{128} << 20;

constexpr size_t round_up(size_t size, size_t unit) { return (size + unit - 1) / unit * unit; }

struct Extent {
  size_t offset = 0;
  size_t size = 0;

  size_t end() const { return offset + size; }
  /// One of `count` equal parts, each a whole number of cache lines.
  Extent part(size_t index, size_t count) const {
    const size_t each = size / count / kCacheLine * kCacheLine;
    return {offset + index * each, each};
  }
};

/// A pair of counters by which two ranks take turns: one that the peer adds to, and our own count.
struct Handshake {
  size_t theirs;
  size_t ours;
};

/// One end of a stream of rows. Its two ends have the same shape, and either may be the sender.
struct PipePlace {
  /// Rows that the peer has written, and rows that we have taken.
  Handshake incoming;
  /// Rows that the peer has taken, and rows that we have written.
  Handshake outgoing;
  Extent ring;
  /// Where rows for the network wait. Empty if no pipe of this kind goes through the network.
  Extent staging;
};

class Layout {
 public:
  /// A meeting's message, apart from two counts for each channel.
  static constexpr size_t kMailboxBytes = 256 + kMostLocalExperts * sizeof(int32_t);
  /// The two words are on cache lines of their own: a NIC may be the writer of one.
  static constexpr size_t kHandshakeBytes = 2 * kCacheLine;
  /// From a pipe's counters for one channel to those for the next.
  static constexpr size_t kChannelStride = 2 * kHandshakeBytes;

  /// A GPU divides each pipe into up to `channels`, which have counters of their own.
  Layout(const Topology& topology, size_t nvl_bytes, size_t rdma_bytes, int channels = 1,
         size_t most_ring_bytes = SIZE_MAX);

  const Topology& topology() const { return topology_; }
  /// All that must be zero at the start.
  std::array<Extent, 2> counters() const {
    return {control_, {rdma_.offset, rdma_.size - rdma_payload_.size}};
  }
  size_t size() const { return rdma_.end(); }
  Extent nvl_buffer() const { return nvl_; }
  Extent rings() const { return rings_; }
  /// What the rings leave of the NVL buffer.
  Extent shared_pool() const;
  Extent rdma_buffer() const { return rdma_; }

  Handshake shutdown_signal(int peer) const { return handshake(control_.offset, topology_.ranks() + peer); }
  Handshake meeting(int peer) const { return handshake(control_.offset, peer); }
  /// Two of each, used in turn.
  Extent meeting_inbox(int peer, uint64_t turn) const;
  Extent meeting_outbox(int peer, uint64_t turn) const;

  /// To the rank in `lane` of our own group, for the tokens of `source_group`.
  PipePlace lane_pipe(int source_group, int lane, bool with_staging) const;
  /// To the rank in our own lane of `group`.
  PipePlace group_pipe(int group) const;

  // All low-latency state is in the RDMA buffer, so zeroing that on every rank is a restart. High-throughput
  // calls leave that state alone, so the two modes need no cleaning in between.

  /// How many messages the peer has sent us, and how many we have waited for.
  Handshake low_latency_incoming(int peer) const { return handshake(rdma_.offset, peer); }
  Handshake low_latency_barrier(int peer) const { return handshake(rdma_.offset, topology_.ranks() + peer); }
  /// Our calls with the peer since the last restart, which choose the mailboxes in both directions.
  size_t low_latency_turn(int peer) const { return low_latency_incoming(peer).ours + sizeof(uint64_t); }
  /// They do not depend on a call's shapes, which may therefore change from call to call.
  Extent low_latency_inbox(int peer, uint64_t turn) const;
  Extent low_latency_outbox(int peer, uint64_t turn) const;
  /// Those of all peers, which lie side by side.
  Extent low_latency_outboxes(uint64_t turn) const;

  // The least sizes that hold `slots` rows per pipe, or a message of `message_bytes` per peer.

  static size_t nvl_bytes_for(const Topology& topology, size_t slot_bytes, size_t slots, bool with_staging);
  static size_t rdma_bytes_for(const Topology& topology, size_t slot_bytes, size_t slots);
  static size_t low_latency_bytes_for(int ranks, size_t message_bytes);

 private:
  static Handshake handshake(size_t base, size_t index);
  static size_t low_latency_state_bytes(int ranks);
  PipePlace pipe(size_t index, Extent ring, Extent staging) const;

  Topology topology_;
  size_t channels_;
  Extent control_;
  Extent mailboxes_;
  Extent nvl_;
  Extent rings_;
  Extent rdma_;
  Extent rdma_payload_;
};

}  // namespace wheelhouse::ep
