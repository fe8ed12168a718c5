#pragma once

#include <chrono>
#include <functional>

#include "cuda/runtime.hpp"

namespace wheelhouse::ep::cuda {

/// What a buffer on a GPU has beside its BufferOptions.
struct DeviceOptions {
  std::function<std::shared_ptr<Runtime>()> open_runtime;

  // All ranks must agree on these.
  /// Threads that post network operations, each with an endpoint of its own.
  int proxies = 2;
  int warps_per_block = kMostWarpsPerBlock;
  /// Of a dispatch or a combine, which has one for each warp of its num_sms blocks.
  int most_channels = 1024;
  /// The rest of the NVL buffer is the shared pool.
  size_t most_ring_bytes = kMostRingBytes;

  /// False sends the network's data through pinned memory even where the provider could do without.
  bool allow_device_registration = true;
  /// Of each ring. A power of two.
  size_t ring_commands = 4096;
  /// How long an idle proxy, or a call that waits, keeps its core before it begins to sleep between polls.
  std::chrono::microseconds host_spin = std::chrono::seconds(1);
};

}  // namespace wheelhouse::ep::cuda
