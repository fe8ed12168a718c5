#pragma once

#include <cstring>
#include <span>

#include "core/messages.hpp"
#include "cpu/waiting.hpp"

namespace wheelhouse::ep {

/// One short message from every rank to every rank, which also makes it a barrier. Messages use two mailboxes
/// in turn: a rank sends its next but one only after the peer has answered its next, and so has read this
/// one.
class Meeting {
 public:
  Meeting(Mesh& mesh, const Call& call) : mesh_(mesh), call_(call) {}

  /// Call it once for each rank, ours included. `counts` follows `body`.
  template <typename Body>
  void send(int peer, const Body& body, std::span<const int32_t> counts) {
    static_assert(sizeof(Call) + sizeof(Body) + kMostLocalExperts * sizeof(int32_t) <= Layout::kMailboxBytes);
    send_bytes(peer, std::as_bytes(std::span(&body, 1)), std::as_bytes(counts));
  }

  /// Waits for all. A lost rank is a Failure. A rank that is in another call is an InvalidArgument, on all
  /// ranks.
  void wait();

  template <typename Body>
  Body body_from(int peer) const {
    Body body;
    std::memcpy(&body, inbox(peer) + sizeof(Call), sizeof(Body));
    return body;
  }

  template <typename Body>
  const int32_t* counts_from(int peer) const {
    return reinterpret_cast<const int32_t*>(inbox(peer) + sizeof(Call) + sizeof(Body));
  }

  /// A meeting with nothing to say but the call.
  static void hold(Mesh& mesh, const Call& call);

 private:
  void send_bytes(int peer, std::span<const std::byte> body, std::span<const std::byte> counts);
  const std::byte* inbox(int peer) const;

  Mesh& mesh_;
  Call call_;
};

}  // namespace wheelhouse::ep
