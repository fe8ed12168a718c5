#pragma once

#include <gtest/gtest.h>

#include "cuda/emulator/machine.hpp"
#include "cuda/ranks.hpp"
#include "kernels/checks.hpp"
#include "kernels/strict_cxi.hpp"

namespace wheelhouse::ep::cuda {

/// Ranks on emulated GPUs, one each, and on the reordering double of cxi.
struct EmulatedRanks : Ranks {
  emulator::Machine machine;
  StrictCxi cxi;

  EmulatedRanks(int ranks, int nvl_group_size, emulator::Behaviour behaviour = {},
                const StrictCxi::Behaviour& network = {})
      : Ranks(ranks, nvl_group_size), machine(behaviour), cxi(fork_safe(network, behaviour.seed)) {
    machine.interconnect().orders_remote_writes = network.gpus_order_writes;
    device.warps_per_block = 2;
    device.most_channels = 8;
    device.ring_commands = 64;
    device.host_spin = {};
    options.open_fabric = [this](const FabricOptions& fabric, const FabricMemory& memory) {
      return open_transport_on(cxi.library(), fabric, memory);
    };
  }

  /// What is set aside must not outlive its machine.
  ~EmulatedRanks() { free_memory_set_aside(); }

  static StrictCxi::Behaviour fork_safe(StrictCxi::Behaviour network, uint64_t seed) {
    network.seed = seed;
    network.is_fork_safe = true;
    return network;
  }

  std::vector<std::string> try_all(const Body& body) {
    std::vector<std::string> errors =
        try_to_run([&](int rank) { return machine.open_workbench(rank); }, body);
    EXPECT_EQ(cxi.violations(), std::vector<std::string>());
    EXPECT_EQ(machine.interconnect().violations(), std::vector<std::string>());
    return errors;
  }

  void run_all(const Body& body) { EXPECT_EQ(try_all(body), std::vector<std::string>(options.ranks)); }
};

}  // namespace wheelhouse::ep::cuda
