#include "cpu/low_latency_exchange.hpp"

#include <algorithm>
#include <cstring>

#include "core/excuses.hpp"

namespace wheelhouse::ep {

LowLatencyExchange::LowLatencyExchange(Mesh& mesh)
    : mesh_(mesh), masked_(mesh.topology().ranks(), mesh.options().is_elastic) {
  masked_[mesh.rank()] = false;
}

void LowLatencyExchange::send(int peer, const Call& call, std::span<const LowLatencyEntry> entries, int rows,
                              size_t row_bytes, const std::function<void(std::byte*)>& write_rows) {
  if (masked_[peer]) {
    return;
  }
  const Layout& layout = mesh_.layout();
  const uint64_t turn = ++mesh_.counter(layout.low_latency_turn(peer));
  const Path path = mesh_.low_latency_path_to(peer);
  const size_t destination = layout.low_latency_inbox(mesh_.rank(), turn).offset;
  const size_t staging = layout.low_latency_outbox(peer, turn).offset;
  const size_t rows_offset = low_latency_rows_offset(entries.size());

  std::byte* place = mesh_.place_for(peer, path, destination, staging);
  const LowLatencyHeader header{call, static_cast<int32_t>(entries.size()), rows};
  std::memcpy(place, &header, sizeof(header));
  std::ranges::copy(std::as_bytes(entries), place + sizeof(header));
  write_rows(place + rows_offset);
  mesh_.deliver(peer, path, destination, staging, rows_offset + rows * row_bytes);
  mesh_.signal(peer, path, layout.low_latency_incoming(mesh_.rank()).theirs, 1);
  ++mesh_.counter(layout.low_latency_incoming(peer).ours);
}

LostPeers LowLatencyExchange::await_messages() {
  const Layout& layout = mesh_.layout();
  const auto handshake_with = [&](int peer) { return layout.low_latency_incoming(peer); };
  std::vector<int> awaited = active_peers();
  if (!mesh_.options().enable_shrink) {
    return await_handshakes(mesh_, mesh_.options().timeout, awaited, handshake_with);
  }
  const auto excuses_of = [&](int rank) { return handshake_with(rank).theirs + kExcusesOffset; };
  std::vector<uint64_t> heard(masked_.size());
  std::vector<int> half_heard(masked_.size());
  for (const int peer : awaited) {
    heard[peer] = mesh_.counter(excuses_of(peer));
  }
  LostPeers lost;
  for (int half = 1;; ++half) {
    const LostPeers late = await_handshakes(mesh_, mesh_.options().timeout / 2, awaited, handshake_with);
    awaited.clear();
    for (const auto& [peer, cause] : late) {
      if (const uint64_t latest = mesh_.counter(excuses_of(peer)); latest != heard[peer]) {
        heard[peer] = latest;
        half_heard[peer] = half;
      }
      if (half == half_heard[peer] + 2 || half == kMostHalves) {
        lost.emplace(peer, cause);
      } else {
        awaited.push_back(peer);
      }
    }
    if (awaited.empty()) {
      return lost;
    }
    for (const int peer : active_peers()) {
      if (!late.contains(peer) && !lost.contains(peer)) {
        mesh_.signal(peer, mesh_.low_latency_path_to(peer), excuses_of(mesh_.rank()), 1);
      }
    }
  }
}

std::vector<LowLatencyMessage> LowLatencyExchange::receive(const Call& call) {
  const Layout& layout = mesh_.layout();
  give_up_on(await_messages(), call);

  std::vector<LowLatencyMessage> messages(masked_.size());
  for (const int peer : active_peers()) {
    const std::byte* inbox =
        mesh_.local(layout.low_latency_inbox(peer, mesh_.counter(layout.low_latency_turn(peer))).offset);
    LowLatencyHeader header;
    std::memcpy(&header, inbox, sizeof(header));
    call.require_same(header.call, peer);
    const auto entries = static_cast<size_t>(header.entries);
    messages[peer] = {{reinterpret_cast<const LowLatencyEntry*>(inbox + sizeof(header)), entries},
                      inbox + low_latency_rows_offset(entries)};
  }
  return messages;
}

LostPeers LowLatencyExchange::barrier(bool is_first) {
  const Layout& layout = mesh_.layout();
  for (const int peer : active_peers()) {
    // Barriers come in pairs. If an earlier pair ended half way, its second is made up for.
    const auto count = mesh_.counter(layout.low_latency_barrier(peer).ours);
    const uint64_t steps = is_first ? 1 + count % 2 : 1;
    count += steps;
    mesh_.signal(peer, mesh_.low_latency_path_to(peer), layout.low_latency_barrier(mesh_.rank()).theirs,
                 steps);
  }
  return await_handshakes(mesh_, mesh_.options().timeout, active_peers(),
                          [&](int peer) { return layout.low_latency_barrier(peer); });
}

// Only our own counts change: a word that a NIC adds to must not be written by anyone else.
void LowLatencyExchange::resynchronize() {
  // Signals may overtake each other, so ours must have landed before the barrier says that they have.
  give_up_on(await_quiet(mesh_, mesh_.options().timeout, active_peers()), {});
  give_up_on(barrier(true), {});
  for (const int peer : active_peers()) {
    const Handshake incoming = mesh_.layout().low_latency_incoming(peer);
    mesh_.counter(incoming.ours) = mesh_.counter(incoming.theirs).load();
    mesh_.counter(mesh_.layout().low_latency_turn(peer)) = 0;
  }
  give_up_on(barrier(false), {});
}

void LowLatencyExchange::set_masked(int peer, bool masked) {
  if (mesh_.network() != nullptr && mesh_.low_latency_path_to(peer) == Path::network) {
    mesh_.network()->use([&](Transport& transport) {
      // A peer that is merely masked still needs what we have sent it.
      if (transport.failure(peer)) {
        transport.abandon(peer);
      }
    });
  }
  masked_[peer] = masked;
}

std::vector<int> LowLatencyExchange::active_peers() const {
  std::vector<int> peers;
  for (int peer = 0; peer < std::ssize(masked_); ++peer) {
    if (!masked_[peer]) {
      peers.push_back(peer);
    }
  }
  return peers;
}

void LowLatencyExchange::give_up_on(const LostPeers& lost, const Call& call) {
  if (!mesh_.options().enable_shrink) {
    throw_if_lost(mesh_, lost, call);
  }
  for (const auto& [peer, cause] : lost) {
    masked_[peer] = true;
    if (mesh_.low_latency_path_to(peer) == Path::network) {
      mesh_.network()->use([lost_peer = peer](Transport& transport) { transport.abandon(lost_peer); });
    }
  }
}

}  // namespace wheelhouse::ep
