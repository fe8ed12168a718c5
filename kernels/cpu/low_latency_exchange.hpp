#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/messages.hpp"
#include "cpu/waiting.hpp"

namespace wheelhouse::ep {

/// A message that has arrived. It stays valid until the next exchange begins.
struct LowLatencyMessage {
  std::span<const LowLatencyEntry> entries;
  const std::byte* rows = nullptr;
};

/// One message to and from every rank that is not masked, even if it is empty. There are no acknowledgements:
/// two mailboxes are used in turn, and a peer's next message proves that it has read our last but one.
class LowLatencyExchange {
 public:
  explicit LowLatencyExchange(Mesh& mesh);

  Mesh& mesh() const { return mesh_; }

  /// `write_rows` is given room for `rows` rows of `row_bytes`. Nothing happens for a masked peer.
  void send(int peer, const Call& call, std::span<const LowLatencyEntry> entries, int rows, size_t row_bytes,
            const std::function<void(std::byte*)>& write_rows);
  /// By source; empty for a masked one. A rank that is lost is masked if that is allowed, and else a Failure.
  std::vector<LowLatencyMessage> receive(const Call& call);

  /// Collective over the ranks that are not masked. Brings ranks that fell out of step back into it.
  void resynchronize();

  bool is_masked(int peer) const { return masked_[peer]; }
  void set_masked(int peer, bool masked);
  std::vector<int> active_peers() const;

 private:
  [[nodiscard]] LostPeers await_messages();
  [[nodiscard]] LostPeers barrier(bool is_first);
  void give_up_on(const LostPeers& lost, const Call& call);

  Mesh& mesh_;
  std::vector<bool> masked_;
};

}  // namespace wheelhouse::ep
