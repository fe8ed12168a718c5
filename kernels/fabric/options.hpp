#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/topology.hpp"
#include "fabric/transport.hpp"

namespace wheelhouse::ep {

/// Gives every rank's bytes to every rank, in rank order. It is used only while a buffer is being made.
using AllGather = std::function<std::vector<std::string>(const std::string&)>;

/// How long a buffer that is destroyed waits for its peers.
constexpr std::chrono::milliseconds kLongestShutdown = std::chrono::seconds(5);
/// How long it then waits for its own shutdown signals to land. A peer may close before it has confirmed one.
constexpr std::chrono::milliseconds kLongestConfirmation(200);

struct BufferOptions {
  // All ranks must agree on these.
  int ranks = 1;
  int nvl_group_size = kLargestGroup;
  size_t nvl_bytes = 0;
  size_t rdma_bytes = 0;
  bool low_latency_mode = false;
  /// False sends low-latency traffic through the network even within a group.
  bool allow_nvlink_for_low_latency = true;

  int rank = 0;
  bool enable_shrink = false;
  /// How long a call may wait without any progress.
  std::chrono::milliseconds timeout = std::chrono::seconds(100);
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

  void require_low_latency_mode() const {
    if (!low_latency_mode) {
      throw InvalidArgument("this call needs a buffer made with low_latency_mode=True");
    }
  }
  void require_shrink() const {
    if (!enable_shrink) {
      throw InvalidArgument("masks need a buffer made with enable_shrink=True");
    }
  }
};

}  // namespace wheelhouse::ep
