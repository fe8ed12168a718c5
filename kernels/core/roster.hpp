#pragma once

#include <map>
#include <set>

#include "core/card.hpp"
#include "core/layout.hpp"
#include "core/settings.hpp"

namespace wheelhouse::ep {

/// A back end's ways to its peers, as far as they change in an elastic buffer.
class Links {
 public:
  virtual ~Links() = default;

  virtual Card card() const = 0;
  /// Zeroes the counters of the pair, and points the network, if there is one, at the peer.
  virtual void link(int peer, const Card& theirs) = 0;
  /// Gives what is on its way to the peer some time to arrive, and drops the rest.
  virtual void unlink(int peer) = 0;
  /// Why the peer's region cannot be mapped, and the cure. Empty if it now is.
  virtual std::string map(int peer, const std::string& memory) = 0;
  virtual void unmap(int peer) = 0;
};

/// The counters that `Links::link` zeroes.
std::array<Extent, 3> counters_of_pair(const Layout& layout, int peer);

/// Which ranks a buffer is connected to: all, unless it is elastic. Every error is an InvalidArgument.
class Roster {
 public:
  explicit Roster(const BufferSettings& settings) : settings_(settings) {}

  bool is_connected(int rank) const;
  /// Another rank, of an elastic buffer.
  void require_peer(int peer) const;
  void require_connected(int rank) const;

  /// Returns the answer for the peer's `connect`.
  std::string admit(Links& links, int peer, const std::string& their_card);
  void connect(Links& links, int peer, const std::string& their_answer);
  /// Also for a peer that is only admitted.
  void disconnect(Links& links, int peer);

 private:
  const BufferSettings& settings_;
  /// Each with why its region is not mapped, if it should be.
  std::map<int, std::string> admitted_;
  std::set<int> connected_;
};

}  // namespace wheelhouse::ep
