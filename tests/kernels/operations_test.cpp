// Results against the scalar reference. Several cases follow public bug reports against DeepEP and its
// relatives: idle ranks, one overloaded expert, changing shapes, overlapping hooks and tiny queues.

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "core/error.hpp"
#include "kernels/cluster.hpp"

namespace wheelhouse::ep {
namespace {

using reference::Batch;
using reference::Pattern;

const std::vector<std::pair<int, int>> kTopologies{{1, 1}, {2, 1}, {2, 2}, {4, 2}, {8, 4}, {8, 8}};

void check_forms(CpuBuffer& buffer, int /*rank*/) { check_low_latency_forms(buffer); }

void check_everything(CpuBuffer& buffer, int /*rank*/) { check_every_operation(buffer); }

/// Room for `slots` rows in each pipe, of the 192 bytes that a row of `uneven_batch` takes.
Cluster with_tiny_buffers(int ranks, int lanes, size_t slots) {
  Cluster cluster(ranks, lanes);
  cluster.options.low_latency_mode = false;
  cluster.options.nvl_bytes = Layout::nvl_bytes_for({ranks, lanes}, 192, slots, false);
  cluster.options.rdma_bytes = Layout::rdma_bytes_for({ranks, lanes}, 192, slots);
  return cluster;
}

class OnProvider : public testing::TestWithParam<const char*> {};

TEST_P(OnProvider, ProcessesEqualTheReference) {
  for (const auto& [ranks, lanes] : kTopologies) {
    EXPECT_EQ(Cluster(ranks, lanes).try_processes(GetParam(), check_everything), std::vector(ranks, 0))
        << ranks << " in groups of " << lanes;
  }
}

TEST_P(OnProvider, TrafficStreamsThroughBuffersOfOneRow) {
  const auto body = [](CpuBuffer& buffer, int) { check_high_throughput(buffer, uneven_batch(3, 4, 100)); };
  EXPECT_EQ(with_tiny_buffers(4, 2, 1).try_processes(GetParam(), body), std::vector(4, 0));
}

TEST_P(OnProvider, LowLatencyNeedsNoEqualGroups) {
  for (const int ranks : {3, 6}) {
    EXPECT_EQ(Cluster(ranks, 4).try_processes(GetParam(), check_forms), std::vector(ranks, 0));
  }
}

INSTANTIATE_TEST_SUITE_P(Real, OnProvider, testing::Values("tcp;ofi_rxm", "shm"));

TEST(Operations, OneBuildServesEveryGroupSize) {
  for (const auto& [ranks, lanes] : {std::pair(2, 1), {4, 2}, {8, 4}, {8, 8}, {16, 4}, {3, 8}}) {
    Cluster(ranks, lanes).run_threads(check_everything);
  }
}

TEST(Operations, NoRankHasAnyToken) {
  Cluster(4, 2).run_threads([](CpuBuffer& buffer, int) {
    const Batch batch = Batch::random(1, {0, 0, 0, 0}, 8, 128, 2);
    check_high_throughput(buffer, batch);
    check_low_latency(buffer, batch, 4, Quantization::fp8);
  });
}

TEST(Operations, ThousandsOfTokensOnOneExpert) {
  Cluster cluster(4, 2);
  cluster.network = {.queue_depth = 4, .largest_message = 512};
  const Batch batch = Batch::random(1, {2304, 1024, 4096, 1}, 4, 8, 1, Pattern::one_expert);
  cluster.run_threads([&](CpuBuffer& buffer, int) {
    check_high_throughput(buffer, batch);
    check_low_latency(buffer, batch, 4096);
  });
}

TEST(Operations, ShapesAndModesMayChangeFromCallToCall) {
  Cluster(4, 2).run_threads([](CpuBuffer& buffer, int) {
    for (int round = 1; round < 7; ++round) {
      check_low_latency(buffer, uneven_batch(round, 4, round * 7 % 11, 8 * round), round * 7 % 11);
      check_high_throughput(buffer, uneven_batch(round, 4, 50));
      if (round % 2 == 0) {
        buffer.resynchronize();
      }
    }
  });
}

TEST(Operations, ASecondSendBeforeTheFirstHookLosesNothing) {
  Cluster(2, 1).run_threads([](CpuBuffer& buffer, int rank) {
    std::array<LowLatencyDispatched, 3> results;
    std::array<Receipt, 3> receipts{};
    for (int call = 0; call < 3; ++call) {
      const Arrays own(Batch::random(call, {call + 1, 1}, 2, 8, 1, Pattern::one_expert), rank);
      receipts.at(call) =
          buffer.low_latency_dispatch({{4, 8, 2}, own.values.data(), own.topk()}, results.at(call));
    }
    for (const int call : {1, 2, 0}) {
      buffer.receive(receipts.at(call));
      EXPECT_EQ(read<int32_t>(results.at(call).counts, 0, 1)[0], rank == 1 ? call + 2 : 0);
    }
  });
}

TEST(Operations, TinyQueuesAndASlowRank) {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    Cluster cluster = with_tiny_buffers(8, seed % 2 == 0 ? 2 : 4, 1 + seed % 3);
    cluster.network = {.seed = seed, .queue_depth = 2};
    // Without a pool, rows go through the pipes within a group too.
    cluster.adjust = [&](BufferOptions& options) {
      options.result_pool_bytes = (options.rank + seed) % 3 == 0 ? 1 << 20 : 0;
    };
    cluster.run_threads([&](CpuBuffer& buffer, int rank) {
      for (const int tokens : {1, 2, 3, 16, 17, 33}) {
        std::this_thread::sleep_for(std::chrono::milliseconds(std::cmp_equal(rank, seed) ? 3 : 0));
        check_high_throughput(buffer, uneven_batch(seed, 8, tokens));
      }
    });
  }
}

TEST(Operations, SeveralClustersAtOnceForManySteps) {
  std::array<std::jthread, 3> clusters;
  for (std::jthread& thread : clusters) {
    thread = std::jthread([] {
      Cluster(2, 1).run_threads([](CpuBuffer& buffer, int) {
        for (int step = 0; step < 100; ++step) {
          check_high_throughput(buffer, Batch::random(step, {step % 7, step % 3}, 4, 8, 2));
        }
      });
    });
  }
}

TEST(Operations, CountersMayPassAnyPowerOfTwo) {
  for (const int bits : {21, 31, 32, 64}) {
    Cluster(2, 1).run_threads([&](CpuBuffer& buffer, int rank) {
      const Mesh& mesh = buffer.mesh();
      const uint64_t start = (bits == 64 ? 0 : uint64_t{1} << bits) - 2;
      for (const int peer : {0, 1}) {
        mesh.counter(mesh.layout().meeting(peer).theirs) += start;
        mesh.counter(mesh.layout().meeting(peer).ours) += start;
      }
      for (int step = 0; step < 3; ++step) {
        std::this_thread::sleep_for(std::chrono::milliseconds(rank * 5));
        check_high_throughput(buffer, Batch::random(step, {3 + step, 5}, 4, 8, 2));
      }
    });
  }
}

TEST(Operations, TheLayoutOfNoTokensWritesItsCountersAndNoMore) {
  std::vector<int32_t> per_rank(16 + 1, -7);
  std::vector<int32_t> per_group(4 + 1, -7);
  std::vector<int32_t> per_expert(32 + 1, -7);
  count_routes({16, 4}, {nullptr, 0, 8}, 32, {per_rank.data(), per_group.data(), per_expert.data(), nullptr});
  for (const auto& counters : {per_rank, per_group, per_expert}) {
    EXPECT_EQ(std::ranges::count(counters, 0), std::ssize(counters) - 1);
    EXPECT_EQ(counters.back(), -7);
  }
}

TEST(Operations, TheLayoutCountsATokenOncePerRankAndGroup) {
  const std::array<int64_t, 6> ids{0, 1, 2, 7, 7, -1};
  std::vector<int32_t> per_rank(4);
  std::vector<int32_t> per_group(2);
  std::vector<int32_t> per_expert(8);
  std::array<bool, 8> flags{};
  count_routes({4, 2}, {ids.data(), 2, 3}, 8,
               {per_rank.data(), per_group.data(), per_expert.data(), flags.data()});
  EXPECT_EQ(per_rank, (std::vector{1, 1, 0, 1}));
  EXPECT_EQ(per_group, (std::vector{1, 1}));
  EXPECT_EQ(per_expert, (std::vector{1, 1, 1, 0, 0, 0, 0, 2}));
  EXPECT_EQ(flags, (std::array{true, true, false, false, false, false, false, true}));
}

TEST(Operations, HintedSizesSufficeForEveryGroupSize) {
  for (const int lanes : {1, 2, 4, 8}) {
    Cluster cluster(8, lanes);
    cluster.options.nvl_bytes = nvl_size_hint({8, lanes}, 80, 1);
    cluster.options.rdma_bytes =
        std::max(rdma_size_hint({8, lanes}, 80, 1), low_latency_size_hint(2, 40, 8, 32));
    EXPECT_EQ(rdma_size_hint({8, lanes}, 80, 1) == 0, lanes == 8);
    cluster.run_threads([](CpuBuffer& buffer, int) {
      check_high_throughput(buffer, uneven_batch(1, 8, 9));
      check_low_latency(buffer, uneven_batch(1, 8, 2), 2);
    });
  }
}

TEST(Operations, BothEndsAgreeOnThePathWhenMemoryIsNotShared) {
  Cluster one_failed_mapping(4, 4);
  one_failed_mapping.adjust = [](BufferOptions& options) {
    options.unmapped_ranks.resize(options.rank == 2 ? 1 : 0);
  };
  one_failed_mapping.run_threads([](CpuBuffer& buffer, int rank) {
    check_everything(buffer, rank);
    for (int peer = 0; peer < 4; ++peer) {
      EXPECT_EQ(buffer.mesh().traffic()[peer].network_bytes > 0, rank + peer == 2 && rank != peer);
    }
  });
  Cluster forced(2, 2);
  forced.options.allow_nvlink_for_low_latency = false;
  forced.run_threads([](CpuBuffer& buffer, int rank) {
    check_forms(buffer, rank);
    EXPECT_EQ(buffer.mesh().traffic()[1 - rank].shared_memory_bytes, 0U);
    check_everything(buffer, rank);
  });
}

TEST(Operations, CombineReadsRowsThatLieInThePoolWhereTheyAre) {
  for (const int lanes : {2, 4}) {
    Cluster cluster(4, lanes);
    cluster.adjust = [](BufferOptions& options) { options.unmapped_ranks.resize(options.rank == 3 ? 1 : 0); };
    cluster.run_threads([](CpuBuffer& buffer, int rank) {
      const Mesh& mesh = buffer.mesh();
      // Rows take the pipes where there is no mapping, and for one rank in each of the later rounds.
      for (int round = -1; round < 4; ++round) {
        const Batch batch = uneven_batch(round + 2, 4, 60);
        const Expected expected(batch, mesh.topology(), rank);
        Arrays own(batch, rank);
        const Dispatched sent = buffer.dispatch(own.payload(), own.routing(mesh.topology(), batch.experts));
        reference::Row outputs = expected.outputs();
        const std::span rows(
            rank == round ? outputs.data() : reinterpret_cast<Bf16*>(sent.fields[kValues].get()),
            outputs.size());
        std::ranges::copy(expected.outputs(), rows.begin());
        const Combined result = buffer.combine({rows.data(), expected.rows(), batch.hidden, batch.topk,
                                                reinterpret_cast<const float*>(sent.fields[kWeights].get())},
                                               *sent.routes);
        std::ranges::fill(rows, 0);
        expected.combined(result, false);
        if (const Extent ring = mesh.layout().lane_pipe(0, 1, mesh.has_unmapped_pair()).ring;
            round < 0 && rank == 0) {
          EXPECT_EQ(std::ranges::count(std::span(mesh.local(ring.offset), ring.size), std::byte{}),
                    ring.size);
        }
      }
    });
  }
}

TEST(Operations, ConservativeSettingsGiveTheSameBytes) {
  for (const bool use_fences : {false, true}) {
    Cluster cluster(4, 2);
    cluster.options.fabric.use_fences = use_fences;
    cluster.options.fabric.synchronous_writes = !use_fences;
    cluster.run_threads(check_everything);
  }
}

TEST(Operations, ATokenCrossesTheNetworkOncePerGroupInItsOwnLane) {
  Cluster(4, 2).run_threads([](CpuBuffer& buffer, int rank) {
    Batch batch = Batch::random(1, {10, 10, 10, 10}, 4, 1024, 4);
    for (reference::Token& token : batch.tokens[rank]) {
      std::iota(token.experts.begin(), token.experts.end(), 0);
    }
    Arrays own(batch, rank);
    buffer.dispatch(own.payload(), own.routing({4, 2}, 4));
    const std::vector<Traffic>& traffic = buffer.mesh().traffic();
    EXPECT_EQ(traffic[rank ^ 2].network_bytes / 2048, 10U);
    EXPECT_EQ(traffic[rank ^ 3].network_bytes / 2048, 0U);
    EXPECT_EQ(traffic[rank ^ 2].shared_memory_bytes + traffic[rank ^ 3].shared_memory_bytes, 0U);
  });
}

TEST(Operations, WorstTokensPadsTheResultsOrFailsEverywhere) {
  Cluster(2, 2).run_threads([](CpuBuffer& buffer, int rank) {
    Arrays own(Batch::random(1, {2, 2}, 2, 8, 1, Pattern::one_expert), rank);
    Routing routing = own.routing({2, 2}, 2);
    routing.worst_tokens = 3;
    EXPECT_THROW(buffer.dispatch(own.payload(), routing), InvalidArgument);
    routing.worst_tokens = 6;
    const Dispatched result = buffer.dispatch(own.payload(), routing);
    const int64_t id = rank == 1 ? 0 : -1;
    EXPECT_EQ(read<int64_t>(result.fields[kIds], 0, 6), (std::vector<int64_t>{id, id, id, id, -1, -1}));
    EXPECT_TRUE(result.slots_per_local_expert.empty());
  });
}

TEST(Operations, ATokenMayNameAnExpertTwice) {
  Batch batch = Batch::random(1, {2, 1}, 4, 8, 3);
  batch.tokens[0][1].experts = {3, 0, 3};
  Cluster(2, 2).run_threads([&](CpuBuffer& buffer, int) { check_low_latency(buffer, batch, 4); });
}

TEST(RowMath, EveryImplementationEqualsTheReferenceOnEveryBf16) {
  reference::Row all(1 << 16);
  std::iota(all.begin(), all.end(), 0);
  const reference::Row others = reference::transformed(reference::Row(all.rbegin(), all.rend()), 1);
  const std::array<const Bf16*, 2> rows{all.data(), others.data()};
  const std::array weights{0.3F, -1.7F};
  for (const RowMath* math : {&baseline_row_math(), &row_math()}) {
    reference::Row sums(all.size());
    reference::Row weighted(all.size());
    math->sum(rows, all.size(), sums.data());
    math->weighted_sum(rows, weights.data(), all.size(), weighted.data());
    for (size_t at = 0; at < all.size(); ++at) {
      const float a = reference::from_bf16(all[at]);
      const float b = reference::from_bf16(others[at]);
      ASSERT_EQ(sums[at], reference::to_bf16(0.0F + a + b)) << math->name << " at " << at;
      ASSERT_EQ(weighted[at], reference::to_bf16(std::fma(weights[1], b, std::fma(weights[0], a, 0.0F))))
          << math->name << " at " << at;
    }
    // With 448 in each run the multiplier is 1, so every value up to there is cast as it is.
    reference::Row pinned = all;
    for (size_t at = 1; at < pinned.size(); at += kChannelsPerScale) {
      pinned[at] = reference::to_bf16(448);
    }
    for (const auto& [row, power_of_two] : {std::pair(all, false), {all, true}, {pinned, false}}) {
      reference::Quantized result{std::vector<uint8_t>(row.size()),
                                  std::vector<float>(row.size() / kChannelsPerScale)};
      math->quantize(row.data(), row.size(), power_of_two, result.values.data(), result.scales.data());
      const reference::Quantized expected = reference::quantize(row, power_of_two);
      EXPECT_EQ(result.scales, expected.scales) << math->name;
      EXPECT_EQ(result.values, expected.values) << math->name;
    }
  }
}

}  // namespace
}  // namespace wheelhouse::ep
