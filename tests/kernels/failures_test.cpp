#include <gmock/gmock.h>

#include <barrier>
#include <csignal>
#include <cstring>

#include "core/error.hpp"
#include "kernels/cluster.hpp"

namespace wheelhouse::ep {
namespace {

using reference::Batch;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

void do_nothing(CpuBuffer& /*buffer*/, int /*rank*/) {}

Batch small_batch(int ranks, uint64_t seed = 1) {
  return Batch::random(seed, std::vector(ranks, 3), 2 * ranks, 8, 2);
}

void dispatch_and_combine(CpuBuffer& buffer, int /*rank*/) {
  check_high_throughput(buffer, small_batch(buffer.mesh().topology().ranks()));
}

Cluster impatient(int ranks, int lanes) {
  Cluster cluster(ranks, lanes);
  cluster.options.timeout = std::chrono::seconds(2);
  return cluster;
}

TEST(SetUp, AnUnsupportedGroupSizeIsRefusedOnEveryRank) {
  for (const int lanes : {0, -1, 3, 5, 9}) {
    Cluster cluster(2, 2);
    cluster.adjust = [&](BufferOptions& options) { options.nvl_group_size = options.rank == 1 ? lanes : 2; };
    EXPECT_THAT(cluster.try_threads(do_nothing),
                Each(HasSubstr("rank 1: nvl_group_size must be 1, 2, 4 or 8")));
  }
}

TEST(SetUp, RanksThatDisagreeAreToldWhatToUse) {
  Cluster cluster(4, 4);
  cluster.adjust = [](BufferOptions& options) { options.nvl_group_size = options.rank == 3 ? 2 : 4; };
  EXPECT_THAT(cluster.try_threads(do_nothing),
              Each(HasSubstr("rank 3 has nvl_group_size=2; use nvl_group_size=4")));
  cluster.adjust = [](BufferOptions& options) { options.nvl_bytes += options.rank; };
  EXPECT_THAT(cluster.try_threads(do_nothing), Each(HasSubstr("rank 1 has num_nvl_bytes=1048577")));
}

TEST(SetUp, AGroupMayNotSpanHosts) {
  Cluster cluster(8, 8);
  cluster.adjust = [](BufferOptions& options) { options.host = text("host", options.rank / 4); };
  EXPECT_THAT(cluster.try_threads(do_nothing),
              Each(HasSubstr("run on host0 and host1; use nvl_group_size=4")));
  cluster.adjust = [](BufferOptions& options) { options.host = text("host", options.rank % 2); };
  EXPECT_THAT(cluster.try_threads(do_nothing),
              Each(HasSubstr("use nvl_group_size=1, or give each host consecutive ranks")));
}

TEST(SetUp, OneGroupNeedsNoTransport) {
  Cluster cluster(2, 2);
  cluster.options.fabric.provider = "absent";
  cluster.run_threads(dispatch_and_combine);
}

TEST(SetUp, ATransportThatFailsOnOneRankIsClosedOnAll) {
  Cluster cluster(4, 2);
  cluster.adjust = [](BufferOptions& options) {
    options.fabric.provider = options.rank == 2 ? "absent" : "";
  };
  EXPECT_THAT(cluster.try_threads(do_nothing), Each(HasSubstr("rank 2: libfabric has no provider absent")));
}

TEST(SetUp, OnlyWholePagesAreRegisteredAsCxiForkSafeDemands) {
  Cluster cluster(2, 1);
  cluster.network.is_fork_safe = true;
  cluster.options.rdma_bytes += 128;
  cluster.run_threads(dispatch_and_combine);
}

TEST(SetUp, EveryRankIsToldOnceOfAPairThatCannotShareMemory) {
  Cluster cluster(4, 4);
  std::vector<std::vector<std::string>> warnings(4);
  cluster.adjust = [&](BufferOptions& options) {
    options.unmapped_ranks.resize(options.rank >= 2 ? 1 : 0);
    options.warn = [&said = warnings[options.rank]](const std::string& words) { said.push_back(words); };
  };
  cluster.run_threads(do_nothing);
  EXPECT_THAT(warnings, Each(ElementsAre(HasSubstr("ranks 2 and 0 are in one NVLink group, but use the"))));
}

TEST(Calls, HighThroughputNeedsEqualGroupsAndItsOwnHandle) {
  EXPECT_THAT(Cluster(6, 4).try_threads(dispatch_and_combine), Each(HasSubstr("use nvl_group_size=2")));
  std::array<std::shared_ptr<const Routes>, 2> handles;
  Cluster(2, 2).run_threads([&](CpuBuffer& buffer, int rank) {
    Arrays own(small_batch(2), rank);
    handles.at(rank) = buffer.dispatch(own.payload(), own.routing({2, 2}, 4)).routes;
  });
  const auto reuse = [&](CpuBuffer& buffer, int rank) {
    buffer.dispatch(Arrays(small_batch(2), rank).payload(), handles.at(rank));
  };
  Cluster(2, 2).run_threads(reuse);
  EXPECT_THAT(Cluster(2, 1).try_threads(reuse), Each(HasSubstr("in groups of 2, and this is")));
}

TEST(Calls, SeveralGroupsNeedARealRdmaBuffer) {
  const size_t least = Layout::rdma_bytes_for({2, 1}, 64, 1);
  for (const size_t bytes : {size_t{0}, least - 1}) {
    Cluster cluster(2, 1);
    cluster.options.low_latency_mode = false;
    cluster.options.rdma_bytes = bytes;
    EXPECT_THAT(cluster.try_threads(dispatch_and_combine),
                Each(HasSubstr(text("these rows need at least ", least))));
  }
}

TEST(Calls, BadInputIsRefusedBeforeAnythingIsSent) {
  Cluster(2, 1).run_threads([](CpuBuffer& buffer, int rank) {
    Arrays own(small_batch(2), rank);
    LowLatencyDispatched result;
    const auto send = [&](int most_tokens) {
      buffer.low_latency_dispatch({{most_tokens, 8, 4}, own.values.data(), own.topk()}, result);
    };
    if (rank == 0) {
      EXPECT_THAT([&] { send(2); }, ThrowsMessage<InvalidArgument>(
                                        HasSubstr("3 tokens, and num_max_dispatch_tokens_per_rank is 2")));
      EXPECT_THAT([&] { send(1 << 20); },
                  ThrowsMessage<InvalidArgument>(HasSubstr("get_low_latency_rdma_size_hint")));
      own.ids[3] = 4;
      EXPECT_THAT([&] { send(3); }, ThrowsMessage<InvalidArgument>(HasSubstr("topk_idx[1, 1] is 4")));
    }
    check_low_latency(buffer, small_batch(2), 3);
  });
}

TEST(Calls, TooManyExpertsAndRowsThatAreNotTheHandlesAreRefused) {
  Cluster(1, 1).run_threads([](CpuBuffer& buffer, int rank) {
    Arrays own(Batch::random(1, {3}, 2, 8, 1, reference::Pattern::one_expert), rank);
    EXPECT_THAT([&] { buffer.dispatch(own.payload(), own.routing({1, 1}, 1025)); },
                ThrowsMessage<InvalidArgument>(HasSubstr("1024 experts per rank, not 1025")));
    const Dispatched sent = buffer.dispatch(own.payload(), own.routing({1, 1}, 1024));
    EXPECT_THAT([&] { buffer.combine({own.values.data(), 2, 8}, *sent.routes); },
                ThrowsMessage<InvalidArgument>(HasSubstr("x has 2 rows, and the handle's dispatch gave 3")));
  });
}

TEST(Calls, RanksInDifferentCallsAllGetAnErrorAndGoOn) {
  Cluster(2, 1).run_threads([](CpuBuffer& buffer, int rank) {
    const Batch wider = Batch::random(1, {3, 3}, 4, 8 + 8 * rank, 2);
    const auto mismatch = ThrowsMessage<InvalidArgument>(HasSubstr(text("but rank ", 1 - rank, " called")));
    EXPECT_THAT([&] { check_high_throughput(buffer, wider); }, mismatch);
    EXPECT_THAT([&] { check_low_latency(buffer, wider, 3); }, mismatch);
    dispatch_and_combine(buffer, rank);
    check_low_latency(buffer, small_batch(2), 3);
  });
}

TEST(LostRanks, AStalledRankIsNamedAndTheBufferIsThenUnusable) {
  std::barrier done(2);
  impatient(2, 2).run_threads([&](CpuBuffer& buffer, int rank) {
    if (rank == 0) {
      const auto call = [&] { dispatch_and_combine(buffer, rank); };
      EXPECT_THAT(call, ThrowsMessage<Failure>(HasSubstr("rank 1 did not answer within 2 s")));
      EXPECT_THAT(call, ThrowsMessage<Failure>(HasSubstr("can only be destroyed")));
    }
    done.arrive_and_wait();
  });
}

TEST(LostRanks, AKilledProcessIsNamedAndShutdownEnds) {
  const auto body = [](CpuBuffer& buffer, int rank) {
    if (rank == 1) {
      raise(SIGKILL);
    }
    EXPECT_THAT([&] { dispatch_and_combine(buffer, rank); }, ThrowsMessage<Failure>(HasSubstr(": rank 1 ")));
  };
  EXPECT_THAT(impatient(2, 1).try_processes("tcp;ofi_rxm", body), ElementsAre(0, SIGKILL));
}

TEST(LostRanks, AnInterruptEndsAWait) {
  Cluster cluster(2, 2);
  cluster.options.check_interrupt = [] { throw std::runtime_error("Ctrl-C"); };
  const auto body = [](CpuBuffer& buffer, int rank) {
    rank == 0 ? dispatch_and_combine(buffer, rank) : void();
  };
  EXPECT_THAT(cluster.try_threads(body), ElementsAre("Ctrl-C", ""));
}

TEST(LostRanks, SurvivorsMaskThemAndKeepTheirShapes) {
  Cluster cluster = impatient(4, 2);
  cluster.options.enable_shrink = true;
  cluster.run_threads([](CpuBuffer& buffer, int rank) {
    check_low_latency(buffer, small_batch(4), 3);
    for (int step = 0; step < 3 && (rank == 0 || rank == 3); ++step) {
      check_low_latency(buffer, small_batch(4, step), 3, Quantization::none, {1, 2});
      EXPECT_TRUE(buffer.is_masked(1) && buffer.is_masked(2) && !buffer.is_masked(3 - rank));
    }
  });
}

TEST(LostRanks, ARankThatFellBehindRejoinsAfterCleaningOrZeroing) {
  for (const bool by_zeroing : {false, true}) {
    Cluster cluster = impatient(2, 2);
    cluster.options.enable_shrink = true;
    std::barrier together(2);
    cluster.run_threads([&](CpuBuffer& buffer, int rank) {
      if (rank == 0) {
        check_low_latency(buffer, small_batch(2), 3, Quantization::none, {1});
      }
      together.arrive_and_wait();
      buffer.set_masked(1 - rank, false);
      if (const Extent rdma = buffer.mesh().layout().rdma_buffer(); by_zeroing) {
        std::memset(buffer.mesh().local(rdma.offset), 0, rdma.size);
      } else {
        buffer.resynchronize();
      }
      together.arrive_and_wait();
      check_low_latency(buffer, small_batch(2, 7), 3);
      EXPECT_THROW(buffer.set_masked(2, true), InvalidArgument);
      EXPECT_THAT([&] { buffer.set_masked(rank, true); },
                  ThrowsMessage<InvalidArgument>(HasSubstr("cannot mask itself")));
    });
  }
}

TEST(LostRanks, CleaningMendsTurnsAndBarriersThatATimeoutLeftUneven) {
  Cluster(2, 1).run_threads([](CpuBuffer& buffer, int rank) {
    Mesh& mesh = buffer.mesh();
    const Layout& layout = mesh.layout();
    check_low_latency(buffer, small_batch(2), 3);
    // Rank 0 sent a message whose signal was dropped, and gave up on a cleaning after its first barrier.
    mesh.counter(layout.low_latency_turn(1 - rank)) += 1 - rank;
    mesh.counter(layout.low_latency_barrier(1 - rank).ours) += 1 + rank;
    mesh.signal(1 - rank, Path::network, layout.low_latency_barrier(rank).theirs, 1 + rank);
    buffer.resynchronize();
    check_low_latency(buffer, small_batch(2, 7), 3);
  });
}

TEST(Calls, AHookWhoseReceivingHalfFailedNeverSucceeds) {
  Cluster(2, 2).run_threads([](CpuBuffer& buffer, int rank) {
    const Arrays own(small_batch(2), rank);
    LowLatencyDispatched result;
    const auto receipt =
        buffer.low_latency_dispatch({{3 + rank, 8, 4}, own.values.data(), own.topk()}, result);
    EXPECT_THROW(buffer.resynchronize(), InvalidArgument);
    EXPECT_THROW(buffer.receive(receipt), InvalidArgument);
  });
}

TEST(Destroy, PendingTrafficIsDeliveredAndResultsOutliveTheBuffer) {
  Cluster(2, 1).run_threads([](CpuBuffer& buffer, int rank) {
    const Arrays own(Batch::random(1, {3, 2}, 2, 8, 1, reference::Pattern::one_expert), rank);
    LowLatencyDispatched result;
    const auto receipt = buffer.low_latency_dispatch({{3, 8, 2}, own.values.data(), own.topk()}, result);
    if (rank == 1) {
      buffer.receive(receipt);
    }
    buffer.destroy();
    buffer.destroy();
    EXPECT_THAT([&] { buffer.receive(receipt); }, ThrowsMessage<InvalidArgument>(HasSubstr("destroyed")));
    EXPECT_TRUE(rank == 0 || read<int32_t>(result.counts, 0, 1)[0] == 5);
  });
}

}  // namespace
}  // namespace wheelhouse::ep
