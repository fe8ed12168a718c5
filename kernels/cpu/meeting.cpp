#include "cpu/meeting.hpp"

#include <algorithm>
#include <numeric>

namespace wheelhouse::ep {

void Meeting::send_bytes(int peer, std::span<const std::byte> body, std::span<const std::byte> counts) {
  const Layout& layout = mesh_.layout();
  const uint64_t turn = ++mesh_.counter(layout.meeting(peer).ours);
  const Path path = mesh_.path_to(peer);
  const size_t destination = layout.meeting_inbox(mesh_.rank(), turn).offset;
  const size_t staging = layout.meeting_outbox(peer, turn).offset;

  std::byte* place = mesh_.place_for(peer, path, destination, staging);
  std::memcpy(place, &call_, sizeof(Call));
  std::ranges::copy(counts, std::ranges::copy(body, place + sizeof(Call)).out);
  mesh_.deliver(peer, path, destination, staging, sizeof(Call) + body.size() + counts.size());
  mesh_.signal(peer, path, layout.meeting(mesh_.rank()).theirs, 1);
}

void Meeting::wait() {
  std::vector<int> peers(mesh_.topology().ranks());
  std::iota(peers.begin(), peers.end(), 0);
  const LostPeers lost = await_handshakes(mesh_, mesh_.options().timeout, peers,
                                          [&](int peer) { return mesh_.layout().meeting(peer); });
  throw_if_lost(mesh_, lost, call_);
  for (const int peer : peers) {
    Call theirs;
    std::memcpy(&theirs, inbox(peer), sizeof(Call));
    call_.require_same(theirs, peer);
  }
}

void Meeting::hold(Mesh& mesh, const Call& call) {
  Meeting meeting(mesh, call);
  for (int peer = 0; peer < mesh.topology().ranks(); ++peer) {
    meeting.send_bytes(peer, {}, {});
  }
  meeting.wait();
}

const std::byte* Meeting::inbox(int peer) const {
  const Layout& layout = mesh_.layout();
  return mesh_.local(layout.meeting_inbox(peer, mesh_.counter(layout.meeting(peer).ours)).offset);
}

}  // namespace wheelhouse::ep
