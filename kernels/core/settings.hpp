#pragma once

#include <chrono>
#include <functional>
#include <string>

#include "core/topology.hpp"

namespace wheelhouse::ep {

/// The options of a buffer that depend on neither its back end nor its network.
struct BufferSettings {
  // All ranks must agree on these.
  int ranks = 1;
  int nvl_group_size = kLargestGroup;
  size_t nvl_bytes = 0;
  size_t rdma_bytes = 0;
  bool low_latency_mode = false;
  /// False sends low-latency traffic through the network even within a group.
  bool allow_nvlink_for_low_latency = true;
  /// `ranks` is then a capacity. The buffer is made alone, and its peers come and go.
  bool is_elastic = false;

  int rank = 0;
  bool enable_shrink = false;
  /// How long a call may wait without any progress.
  std::chrono::milliseconds timeout = std::chrono::seconds(100);
  /// Is told of each fall-back to a slower path, with its cause and its cure.
  std::function<void(const std::string&)> warn = [](const std::string& /*words*/) {};

  Topology topology() const { return {ranks, nvl_group_size}; }
  /// What all ranks must agree on, as words of the form name=value.
  std::string shared() const;

  // Each of these throws InvalidArgument.

  void require_valid() const;
  void require_low_latency_mode() const;
  void require_shrink() const;
};

/// InvalidArgument, naming the first difference, unless two ranks have the same words of the form name=value.
void require_same_settings(int rank, const std::string& settings, int other_rank, const std::string& others);

}  // namespace wheelhouse::ep
