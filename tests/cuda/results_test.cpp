#include <cstdlib>

#include "cuda/emulated_ranks.hpp"
#include "cuda/one_gpu/steps.hpp"
#include "kernels/cluster.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using reference::Batch;

/// The long run is: WHEELHOUSE_EP_SEEDS=200 build/tests/cuda/cuda_tests --gtest_filter='*InGroups*'
uint64_t seed_count() {
  const char* count = std::getenv("WHEELHOUSE_EP_SEEDS");
  return count == nullptr ? 2 : std::stoull(count);
}

void check_both_modes(StagedBuffer& buffer, const std::function<void()>& /*meet*/) {
  const int ranks = buffer.mesh().topology().ranks();
  check_high_throughput(buffer, uneven_batch(1, ranks, 20));
  check_low_latency(buffer, uneven_batch(2, ranks, 6, 128), 6, Quantization::fp8);
}

/// Every byte that the operations define, for tokens with what the reference leaves out: infinities, NaNs,
/// subnormals, experts that are named twice, and two biases.
template <typename Buffer>
std::vector<std::vector<uint8_t>> transcript(Buffer& buffer, uint64_t seed) {
  constexpr int most = 9;
  constexpr size_t hidden = 512;
  const Topology& topology = buffer.mesh().topology();
  const int experts = 4 * topology.ranks();
  Arrays own(uneven_batch(seed, topology.ranks(), 4, hidden), buffer.mesh().rank());
  constexpr std::array<Bf16, 6> odd{0x7F80, 0xFF80, 0x7FC1, 0x0001, 0x8000, 0x7F7F};
  for (size_t at = seed % 7; at < own.values.size(); at += 331) {
    own.values[at] = odd.at(at % odd.size());
  }
  if (own.tokens > 0) {
    own.ids[2] = own.ids[0];
  }
  std::vector<std::vector<uint8_t>> parts;
  const auto note = [&](const Block& block, size_t first, size_t size) {
    parts.push_back(read<uint8_t>(block, first, size));
  };

  const auto sent = buffer.dispatch(own.payload(), own.routing(topology, experts));
  const size_t rows = sent.routes->result_rows;
  note(sent.fields[kValues], 0, rows * hidden * sizeof(Bf16));
  note(sent.fields[kIds], 0, rows * own.slots * sizeof(int64_t));
  const Combined summed = buffer.combine({reinterpret_cast<Bf16*>(sent.fields[kValues].get()),
                                          sent.routes->result_rows,
                                          hidden,
                                          {},
                                          nullptr,
                                          {own.values.data(), own.values.data()}},
                                         *sent.routes);
  note(summed.values, 0, own.values.size() * sizeof(Bf16));

  LowLatencyDispatched result;
  for (const auto form : {Quantization::fp8_power_of_two, Quantization::none}) {
    buffer.receive(
        buffer.low_latency_dispatch({{most, hidden, experts}, own.values.data(), own.topk(), form}, result));
    const size_t row_bytes = form == Quantization::none ? hidden * sizeof(Bf16) : hidden;
    for (size_t expert = 0; expert < 4; ++expert) {
      note(result.values, expert * topology.ranks() * most * row_bytes,
           read<int32_t>(result.counts, expert, 1)[0] * row_bytes);
    }
    note(result.ranges, 0, experts * sizeof(int64_t));
  }
  std::vector<uint8_t> out(own.values.size() * sizeof(Bf16));
  buffer.receive(buffer.low_latency_combine({{most, hidden, experts},
                                             reinterpret_cast<Bf16*>(result.values.get()),
                                             reinterpret_cast<int32_t*>(result.source_tokens.get()),
                                             reinterpret_cast<int64_t*>(result.ranges.get()),
                                             own.topk(),
                                             own.weights.data(),
                                             reinterpret_cast<Bf16*>(out.data())}));
  parts.push_back(out);
  return parts;
}

class InGroups : public testing::TestWithParam<std::pair<int, int>> {};

// The seed also chooses the path to the network, the room in the pipes and the pool, which ranks lend their
// rows, whether there are bulk copies, and how many blocks are resident.
TEST_P(InGroups, EveryOperationEqualsTheReferenceAndTheCpu) {
  const auto [count, lanes] = GetParam();
  for (uint64_t seed = 0; seed < seed_count() && !HasFailure(); ++seed) {
    SCOPED_TRACE(text("seed ", seed));
    std::vector<std::vector<std::vector<uint8_t>>> on_cpu(count);
    Cluster(count, lanes).run_threads([&](CpuBuffer& buffer, int rank) {
      on_cpu[rank] = transcript(buffer, seed);
    });

    EmulatedRanks ranks(
        count, lanes,
        {.seed = seed, .resident_blocks = seed % 3 == 1 ? 1 : 64, .has_bulk_copies = seed % 5 % 2 == 0});
    ranks.device.allow_device_registration = seed % 2 == 0;
    ranks.device.most_ring_bytes = Layout::nvl_bytes_for({count, lanes}, 1088, 1 + seed * 7 % 20, false);
    constexpr std::array<size_t, 7> pools{1 << 20, 6 << 10, 0, 1 << 20, 12 << 10, 3 << 10, 24 << 10};
    ranks.options.nvl_bytes = ranks.device.most_ring_bytes + pools.at(seed % pools.size());
    ranks.device.proxies = count < 16 || seed % 8 == 7 ? 2 : 1;
    ranks.sms = static_cast<int>(1 + (seed + 1) % 3);
    ranks.run_all([&](StagedBuffer& buffer, auto& /*meet*/) {
      buffer.lends_inputs = (seed >> (buffer.mesh().rank() % 3) & 1) == 0;
      check_every_operation(buffer, seed);
      require_equal(transcript(buffer, seed), on_cpu[buffer.mesh().rank()], "not the CPU's bytes on rank",
                    buffer.mesh().rank());
    });
  }
}

INSTANTIATE_TEST_SUITE_P(Emulated, InGroups,
                         testing::ValuesIn(std::vector<std::pair<int, int>>{
                             {1, 1}, {2, 1}, {4, 2}, {8, 4}, {8, 8}, {16, 4}}),
                         [](const auto& each) { return text(each.param.first, "_by_", each.param.second); });

// What the planted faults must fail.
TEST(Emulated, FourRanksInTwoGroups) {
  for (uint64_t seed = 0; seed < 4 && !HasFailure(); ++seed) {
    EmulatedRanks ranks(4, 2, {.seed = seed});
    ranks.options.timeout = std::chrono::seconds(2);
    ranks.run_all(check_both_modes);
  }
}

TEST(Emulated, FullBlocksOnRowsOfRealLength) {
  EmulatedRanks ranks(2, 2);
  ranks.device = {.most_ring_bytes = 2 << 20, .host_spin = {}};
  ranks.options.nvl_bytes = 3 << 20;
  ranks.options.rdma_bytes = low_latency_size_hint(3, 7168 + 128, 2, 80);
  ranks.run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    // So that rows take both ways.
    const Block whole_pool =
        buffer.mesh().rank() == 0 ? buffer.on_device().allocate_shared(1 << 20) : nullptr;
    check_high_throughput(buffer, Batch::random(1, {40, 7}, 80, 7168 + 8, kMostTopK));
    check_low_latency(buffer, Batch::random(2, {3, 2}, 80, 7168 + 128, kMostTopK), 3, Quantization::fp8);
  });
}

TEST(Emulated, MoreTokensThanAWarpAllForOneExpert) {
  EmulatedRanks ranks(4, 2);
  ranks.device.ring_commands = 1;
  ranks.run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    check_low_latency(buffer, Batch::random(1, {70, 70, 33, 0}, 8, 8, 2, reference::Pattern::one_expert), 70);
    check_high_throughput(buffer,
                          Batch::random(2, {150, 70, 33, 0}, 8, 8, 2, reference::Pattern::one_expert));
  });
}

TEST(Emulated, PipesOfOneRow) {
  EmulatedRanks ranks(8, 2);
  ranks.options.low_latency_mode = false;
  ranks.options.nvl_bytes = Layout::nvl_bytes_for({8, 2}, 128, 1, false);
  ranks.options.rdma_bytes = Layout::rdma_bytes_for({8, 2}, 128, 1);
  ranks.run_all(
      [](StagedBuffer& buffer, auto& /*meet*/) { check_high_throughput(buffer, uneven_batch(3, 8, 12)); });
}

TEST(Emulated, TokensAndNumSmsChangeFromCallToCall) {
  EmulatedRanks(4, 2).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    for (const int tokens : {1, 3, 16, 17, 65}) {
      buffer.set_sms(1 + tokens % 4);
      check_high_throughput(buffer, uneven_batch(tokens, 4, tokens, 8));
    }
    const Batch batch = uneven_batch(1, 4, 30);
    const Expected expected(batch, buffer.mesh().topology(), buffer.mesh().rank());
    Arrays own(batch, buffer.mesh().rank());
    buffer.set_sms(4);
    const Dispatched sent =
        buffer.dispatch(own.payload(), own.routing(buffer.mesh().topology(), batch.experts));
    const reference::Row outputs = expected.outputs();
    for (const int sms : {1, 3, 9}) {
      buffer.set_sms(sms);
      expected.combined(buffer.combine({outputs.data(), expected.rows(), batch.hidden, batch.topk,
                                        reinterpret_cast<float*>(sent.fields[kWeights].get())},
                                       *sent.routes),
                        false);
    }
  });
}

TEST(Emulated, LowLatencyInUnequalGroups) {
  for (const int count : {3, 6}) {
    EmulatedRanks(count, 4).run_all([&](StagedBuffer& buffer, auto& /*meet*/) {
      check_low_latency(buffer, uneven_batch(1, count, 6), 6);
    });
  }
}

TEST(Emulated, GraphsReplayBetweenOtherCalls) {
  EmulatedRanks(4, 2).run_all([](StagedBuffer& buffer, auto& meet) {
    check_graph_replay(buffer, meet, 1);
    check_both_modes(buffer, meet);
    check_graph_replay(buffer, meet, 2);
  });
}

TEST(Emulated, ASendBeforeTheLastHookRunsThatHookFirst) {
  EmulatedRanks(2, 1).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const std::array batches{uneven_batch(1, 2, 6), uneven_batch(2, 2, 6)};
    std::array<LowLatencyDispatched, 2> results;
    std::array<Receipt, 2> receipts{};
    for (const size_t index : {0, 1}) {
      const Arrays own(batches.at(index), buffer.mesh().rank());
      receipts.at(index) =
          buffer.low_latency_dispatch({{6, 40, 8}, own.values.data(), own.topk()}, results.at(index));
    }
    for (const size_t index : {1, 0}) {
      buffer.receive(receipts.at(index));
      Expected(batches.at(index), buffer.mesh().topology(), buffer.mesh().rank())
          .low_latency_dispatched(results.at(index), 6, Quantization::none, {});
    }
  });
}

TEST(Emulated, ALayoutOfNoTokensWritesOnlyItsCounters) {
  EmulatedRanks(16, 4).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const Batch batch = Batch::random(1, std::vector(16, 0), 64, 8, 3);
    Arrays own(batch, buffer.mesh().rank());
    buffer.count_routes(own.topk(), batch.experts, own.counts(buffer.mesh().topology(), batch.experts));
    EXPECT_EQ(own.tokens_per_rank, std::vector(16, 0));
    EXPECT_EQ(own.tokens_per_group, std::vector(4, 0));
    EXPECT_EQ(own.slots_per_expert, std::vector(64, 0));
  });
}

TEST(Emulated, AGroupWithoutMappingsTakesTheNetwork) {
  for (const bool from_device : {true, false}) {
    EmulatedRanks ranks(4, 4);
    ranks.device.allow_device_registration = from_device;
    ranks.machine.isolate(2);
    ranks.run_all([](StagedBuffer& buffer, auto& meet) {
      const int rank = buffer.mesh().rank();
      for (int peer = 0; peer < 4; ++peer) {
        EXPECT_EQ(buffer.mesh().link_to(peer).theirs == nullptr, peer != rank && (peer == 2 || rank == 2));
      }
      check_both_modes(buffer, meet);
    });
  }
}

TEST(Emulated, OnlyTheOwnGroupIsMappedAndLowLatencyMayAvoidThat) {
  EmulatedRanks ranks(4, 2);
  ranks.options.allow_nvlink_for_low_latency = false;
  ranks.run_all([](StagedBuffer& buffer, auto& meet) {
    const int rank = buffer.mesh().rank();
    for (int peer = 0; peer < 4; ++peer) {
      EXPECT_EQ(buffer.mesh().link_to(peer).theirs != nullptr, peer / 2 == rank / 2);
      EXPECT_EQ(buffer.mesh().low_latency_link_to(peer).theirs != nullptr, peer == rank);
    }
    check_both_modes(buffer, meet);
  });
}

TEST(Emulated, RealProvidersWithoutHmemGoThroughPinnedMemory) {
  for (const char* provider : {"tcp;ofi_rxm", "shm"}) {
    EmulatedRanks ranks(4, 2);
    ranks.options.open_fabric = open_transport;
    ranks.options.fabric.provider = provider;
    ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
      EXPECT_TRUE(buffer.mesh().describe_network().ends_with("through pinned memory")) << provider;
      check_both_modes(buffer, meet);
    });
  }
}

TEST(Emulated, TheStepsOfTheOneGpuRun) {
  EmulatedRanks ranks(2, 1);
  const OpenWorkbench open = [&](int rank) { return ranks.machine.open_workbench(rank); };
  const Ranks& settings = ranks;
  EXPECT_NO_THROW(verify(settings, open));
  ranks.options.nvl_group_size = 2;
  // With all experts chosen, every token goes to both ranks.
  EXPECT_EQ(measure(settings, open, {.tokens = 5, .hidden = 8, .experts = 2, .topk = 2, .rounds = 1}).bytes,
            2 * 2 * 5 * 16);
}

}  // namespace
}  // namespace wheelhouse::ep::cuda
