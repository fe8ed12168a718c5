#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "core/messages.hpp"
#include "cpu/mesh.hpp"

namespace wheelhouse::ep {

/// What one pass over a call's unfinished work found.
struct Pass {
  bool has_progressed = false;
  /// The ranks that something is waiting for. None, and no progress, means that the work is done.
  std::vector<int> awaited;
};

/// Each with the words that name it and the cause.
using LostPeers = std::map<int, std::string>;

/// Repeats `work`, polling the network, until it is done. It gives up on an awaited rank that the network
/// cannot reach, and on all of them after `timeout` without progress.
[[nodiscard]] LostPeers drive(Mesh& mesh, std::chrono::milliseconds timeout,
                              const std::function<void(Pass&)>& work);

/// A Failure that names the ranks, if there are any.
void throw_if_lost(const Mesh& mesh, const LostPeers& lost, const Call& call);

/// Waits until each of `peers` has added to its counter as often as we have counted. Those that have not are
/// returned, and the others are waited for all the same.
[[nodiscard]] LostPeers await_handshakes(Mesh& mesh, std::chrono::milliseconds timeout,
                                         std::vector<int> peers,
                                         const std::function<Handshake(int)>& handshake_with);

/// Waits until nothing is on its way to `peers` through the network.
[[nodiscard]] LostPeers await_quiet(Mesh& mesh, std::chrono::milliseconds timeout, std::vector<int> peers);

}  // namespace wheelhouse::ep
