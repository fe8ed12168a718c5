#include "core/roster.hpp"

#include "core/complaints.hpp"
#include "core/error.hpp"

namespace wheelhouse::ep {

std::array<Extent, 3> counters_of_pair(const Layout& layout, int peer) {
  const auto both_words = [](Handshake handshake) {
    return Extent{handshake.theirs, Layout::kHandshakeBytes};
  };
  return {both_words(layout.low_latency_incoming(peer)), both_words(layout.low_latency_barrier(peer)),
          both_words(layout.shutdown_signal(peer))};
}

bool Roster::is_connected(int rank) const {
  return !settings_.is_elastic || rank == settings_.rank || connected_.contains(rank);
}

void Roster::require_peer(int peer) const {
  if (!settings_.is_elastic) {
    throw InvalidArgument("this buffer's ranks were fixed when it was made");
  }
  settings_.topology().require_rank(peer);
  if (peer == settings_.rank) {
    throw InvalidArgument("rank ", peer, " is this rank, and no peer of it");
  }
}

void Roster::require_connected(int rank) const {
  if (!is_connected(rank)) {
    throw InvalidArgument("rank ", rank, " is not connected to rank ", settings_.rank);
  }
}

std::string Roster::admit(Links& links, int peer, const std::string& their_card) {
  require_peer(peer);
  if (is_connected(peer)) {
    throw InvalidArgument("rank ", peer, " is connected already; disconnect it first");
  }
  const Card ours = links.card();
  const Card theirs = Card::from_bytes(their_card);
  require_same_settings(settings_.rank, ours.settings, peer, theirs.settings);
  if (theirs.rank != peer || theirs.addresses.size() != ours.addresses.size() ||
      theirs.memory.size() != ours.memory.size()) {
    throw InvalidArgument("the card for rank ", peer, " is that of rank ", theirs.rank, ", or is damaged");
  }
  const Topology topology = settings_.topology();
  const bool shares_group = topology.group_of(peer) == topology.group_of(settings_.rank);
  if (shares_group && theirs.host != ours.host) {
    throw InvalidArgument("ranks ", settings_.rank, " and ", peer,
                          " would share an NVLink group, but run on ", ours.host, " and ", theirs.host,
                          "; give each group of nvl_group_size ranks one host, or use nvl_group_size=1");
  }

  disconnect(links, peer);
  try {
    links.link(peer, theirs);
  } catch (const Failure& error) {
    // The ranks that are at work must be able to go on without this one.
    throw InvalidArgument("", complaints::unreachable(peer, error.what()));
  }
  const bool is_to_map = shares_group && settings_.allow_nvlink_for_low_latency;
  return admitted_[peer] = is_to_map ? links.map(peer, theirs.memory) : "";
}

void Roster::connect(Links& links, int peer, const std::string& their_answer) {
  if (!admitted_.contains(peer) || is_connected(peer)) {
    throw InvalidArgument("rank ", peer, " is not waiting to be connected");
  }
  const std::string obstacle = their_answer.empty() ? admitted_.at(peer) : their_answer;
  if (!obstacle.empty()) {
    if (links.card().addresses.empty()) {
      throw InvalidArgument("ranks ", settings_.rank, " and ", peer, " cannot share memory: ", obstacle,
                            ". With disable_ll_nvlink=True on every rank, they use the network");
    }
    links.unmap(peer);
    settings_.warn(complaints::unmapped_pair(settings_.rank, peer, obstacle));
  }
  connected_.insert(peer);
}

void Roster::disconnect(Links& links, int peer) {
  connected_.erase(peer);
  if (admitted_.erase(peer) > 0) {
    links.unlink(peer);
    links.unmap(peer);
  }
}

}  // namespace wheelhouse::ep
