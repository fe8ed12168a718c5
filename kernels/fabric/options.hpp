#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/settings.hpp"
#include "fabric/transport.hpp"

namespace wheelhouse::ep {

/// Gives every rank's bytes to every rank, in rank order. It is used only while a buffer is being made.
using AllGather = std::function<std::vector<std::string>(const std::string&)>;

/// How long a buffer that is destroyed waits for its peers.
constexpr std::chrono::milliseconds kLongestShutdown = std::chrono::seconds(5);
/// How long it then waits for its own shutdown signals to land. A peer may close before it has confirmed one.
constexpr std::chrono::milliseconds kLongestConfirmation(200);

struct BufferOptions : BufferSettings {
  /// Called now and then during a wait. What it throws ends the call.
  std::function<void()> check_interrupt = [] {};

  /// If empty, the host's name.
  std::string host;
  /// On the CPU, address space for results, which peers write into directly. Pages are taken only when used,
  /// and results that do not fit go to private memory. Nothing for as much as the machine has.
  std::optional<size_t> result_pool_bytes;
  /// Ranks of our group whose memory is not to be mapped, as when the system refuses.
  std::vector<int> unmapped_ranks;

  /// Unless it knows of several local ranks, `local_rank` and `local_ranks` are counted from this buffer's
  /// ranks.
  FabricOptions fabric;
  std::function<std::unique_ptr<Transport>(const FabricOptions&, const FabricMemory&)> open_fabric =
      open_transport;

  /// None for an elastic buffer, which is made alone.
  AllGather for_set_up(const AllGather& all_gather) const { return is_elastic ? nullptr : all_gather; }
  /// How long a peer that is disconnected is given to take what is on its way. The other ranks may be waiting
  /// for this one meanwhile.
  std::chrono::milliseconds longest_parting() const { return std::min(timeout / 2, kLongestShutdown); }
};

}  // namespace wheelhouse::ep
