#include "kernels/membership.hpp"

#include <gmock/gmock.h>
#include <sys/wait.h>

#include <csignal>

#include "kernels/cluster.hpp"
#include "kernels/noticeboard.hpp"

namespace wheelhouse::ep {
namespace {

using reference::Batch;
using std::chrono::milliseconds;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr int kTokens = 16;

Batch batch_of(int step, int ranks) {
  return Batch::random(step, std::vector(ranks, kTokens), 2 * ranks, 256, 3);
}

/// A dispatch and a combine, checked bit for bit. Returns the ranks that are masked after them.
std::vector<int> take_step(CpuBuffer& buffer, int step, milliseconds pause = {}) {
  const int ranks = buffer.mesh().topology().ranks();
  return MaskFollower(buffer,
                      [&] {
                        std::vector<int32_t> masks(ranks);
                        buffer.copy_masks(masks.data());
                        return masks;
                      })
      .check(batch_of(step, ranks), kTokens, pause);
}

Cluster elastic(int capacity, int lanes) {
  Cluster cluster(capacity, lanes);
  make_elastic(cluster.options);
  return cluster;
}

auto refuses(const char* words) { return ThrowsMessage<InvalidArgument>(HasSubstr(words)); }

TEST(Membership, RanksJoinLeaveFromTheMiddleAndComeBack) {
  for (const int lanes : {1, 2, 4}) {
    const Noticeboard board(4);
    elastic(4, lanes).run_threads([&](CpuBuffer& buffer, int rank) {
      int step = 0;
      for (const std::vector<int>& members : {std::vector{0, 1}, {0, 1, 2, 3}, {0, 3}, {0, 1, 2, 3}}) {
        const bool is_member = std::ranges::count(members, rank) > 0;
        std::vector<int> absent;
        for (int peer = 0; peer < 4; ++peer) {
          if (peer != rank && (!is_member || std::ranges::count(members, peer) == 0)) {
            buffer.disconnect(absent.emplace_back(peer));
          }
        }
        join(buffer, rank, board.for_rank(rank), members);
        buffer.clear_masks();
        EXPECT_EQ(take_step(buffer, ++step), absent);
        // An odd number of calls, so that a pair that is connected anew had left off at the other mailbox.
        LowLatencyDispatched result;
        buffer.low_latency_dispatch({{1, 8, 4}}, result);
      }
      for (int peer = 0; peer < 4; ++peer) {
        const Traffic traffic = buffer.mesh().traffic()[peer];
        EXPECT_EQ(traffic.shared_memory_bytes > 0, peer / lanes == rank / lanes);
        EXPECT_EQ(traffic.network_bytes > 0, peer / lanes != rank / lanes);
      }
    });
  }
}

TEST(Membership, WhatDoesNotFitIsRefusedAndHarmsNothing) {
  Cluster cluster = elastic(4, 2);
  cluster.adjust = [](BufferOptions& options) {
    options.host = options.rank == 1 ? "elsewhere" : "here";
    options.rdma_bytes += options.rank == 3 ? 128 : 0;
  };
  const Noticeboard board(4);
  cluster.run_threads([&](CpuBuffer& buffer, int rank) {
    const std::vector<std::string> cards = board.for_rank(rank)(buffer.card());
    if (rank == 0) {
      EXPECT_THAT([&] { buffer.admit(1, cards[1]); }, refuses("run on here and elsewhere"));
      EXPECT_THAT([&] { buffer.admit(3, cards[3]); }, refuses("but rank 3 has num_rdma_bytes="));
      EXPECT_THAT([&] { buffer.admit(2, cards[1]); }, refuses("is that of rank 1"));
      EXPECT_THAT([&] { buffer.admit(2, cards[2].substr(0, 99)); }, refuses("not the card"));
      EXPECT_THAT([&] { buffer.admit(4, cards[2]); }, refuses("no rank 4 among 4"));
      EXPECT_THAT([&] { buffer.disconnect(0); }, refuses("is this rank"));
      EXPECT_THAT([&] { buffer.connect(2, ""); }, refuses("not waiting"));
      EXPECT_THAT([&] { buffer.set_masked(2, false); }, refuses("rank 2 is not connected"));
      EXPECT_THAT([&] { buffer.dispatch({}, Routing()); }, refuses("only the low-latency calls"));
    }
    join(buffer, rank, board.for_rank(rank), {0, 2});
    if (rank % 2 == 0) {
      EXPECT_THAT([&] { buffer.admit(2 - rank, cards[2 - rank]); }, refuses("disconnect it first"));
      EXPECT_THAT(take_step(buffer, 1), ElementsAre(1, 3));
    }
  });
  EXPECT_THAT(Cluster(2, 2).try_threads([](CpuBuffer& buffer, int rank) { buffer.disconnect(1 - rank); }),
              Each(HasSubstr("fixed when it was made")));
}

TEST(Membership, APairThatCannotShareMemorySaysSoAndUsesTheNetworkIfThereIsOne) {
  for (const int capacity : {2, 3}) {
    Cluster cluster = elastic(capacity, 2);
    std::vector<std::string> warnings(capacity);
    cluster.adjust = [&](BufferOptions& options) {
      options.warn = [&said = warnings[options.rank]](const std::string& words) { said += words; };
    };
    const Noticeboard board(capacity);
    const auto errors = cluster.try_threads([&](CpuBuffer& buffer, int rank) {
      // Rank 1's memory is that of a process which rank 0 cannot see.
      const AllGather hiding = [&, is_card = true](const std::string& ours) mutable {
        Card card = Card::from_bytes(ours);
        if (std::exchange(is_card, false) && rank == 1) {
          card.memory.back() ^= 1;
        }
        return board.for_rank(rank)(card.to_bytes());
      };
      join(buffer, rank, hiding, {0, 1});
      if (rank < 2) {
        EXPECT_THAT(take_step(buffer, 1), ElementsAre(2));
        EXPECT_EQ(buffer.mesh().traffic()[1 - rank].shared_memory_bytes, 0U);
      }
    });
    for (const int rank : {0, 1}) {
      EXPECT_THAT(
          capacity == 2 ? errors[rank] : errors[rank] + warnings[rank],
          AllOf(HasSubstr("/proc/PID/fd"), HasSubstr(capacity == 2 ? "disable_ll_nvlink" : "slower")));
    }
  }
}

TEST(Membership, SurvivorsKeepEachOtherWhenARankDiesHalfWayThroughSending) {
  Cluster cluster(4, 2);
  cluster.options.enable_shrink = true;
  cluster.options.timeout = milliseconds(2000);
  const Noticeboard board(4);
  cluster.run_threads([&](CpuBuffer& buffer, int rank) {
    if (rank == 3) {
      const Arrays own(batch_of(1, 4), rank);
      LowLatencyDispatched result;
      buffer.set_masked(1, true);
      buffer.low_latency_dispatch({{kTokens, 256, 8}, own.values.data(), own.topk()}, result);
    } else {
      // The others then wait for rank 1 in their combine for longer than the timeout.
      EXPECT_THAT(take_step(buffer, 1, milliseconds(rank == 1 ? 200 : 0)), ElementsAre(3));
      EXPECT_THAT(take_step(buffer, 2), ElementsAre(3));
    }
    board.for_rank(rank)("");
    for (int peer = 0; rank == 3 && peer < 3; ++peer) {
      buffer.set_masked(peer, true);
    }
  });
}

/// Four processes in groups of two, on libfabric's tcp, one of which is killed and replaced.
class KilledUnderLoad {
 public:
  static constexpr int kVictim = 1;

  KilledUnderLoad()
      : shared_(new (mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0))
                    Shared) {
    Libfabric::load();
  }
  KilledUnderLoad(const KilledUnderLoad&) = delete;
  KilledUnderLoad& operator=(const KilledUnderLoad&) = delete;
  ~KilledUnderLoad() { munmap(shared_, sizeof(Shared)); }

  int steps() const { return shared_->steps; }

  pid_t start(int rank, bool is_replacement) const {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);  // The others would wait for ever for one that has failed.
      EXPECT_NO_THROW(serve(rank, is_replacement));
      std::fflush(nullptr);
      _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    return child;
  }

 private:
  struct Shared {
    std::atomic<int> steps = 0;
    /// Chosen by the first survivor that misses the victim.
    std::atomic<int> step_of_return = 0;
  };

  void serve(int rank, bool is_replacement) const {
    BufferOptions options = elastic(4, 2).options;
    options.rank = rank;
    options.timeout = milliseconds(2000);
    options.fabric.provider = "tcp;ofi_rxm";
    CpuBuffer buffer(options, {});
    if (!is_replacement) {
      join(buffer, rank, board_.for_rank(rank), {0, 1, 2, 3});
      for (int step = 1; step != shared_->step_of_return; shared_->steps = step++) {
        if (const std::vector<int> masked = take_step(buffer, step); !masked.empty()) {
          ASSERT_THAT(masked, ElementsAre(kVictim));
          int none = 0;
          shared_->step_of_return.compare_exchange_strong(none, step + 5);
        }
      }
      buffer.disconnect(kVictim);
    }
    join(buffer, rank, board_.for_rank(rank), {0, 1, 2, 3});
    for (int step = 0; step < 10; ++step) {
      ASSERT_THAT(take_step(buffer, shared_->step_of_return + step), IsEmpty());
    }
  }

  Shared* shared_;
  Noticeboard board_{4};
};

TEST(Membership, AProcessIsKilledAndANewOneJoinsUnderLoadWithNoWrongRow) {
  const KilledUnderLoad job;
  std::vector<pid_t> children(4);
  for (int rank = 0; rank < 4; ++rank) {
    children[rank] = job.start(rank, false);
  }
  for (int pauses = 0; job.steps() < 10 && pauses < 10000; ++pauses) {
    std::this_thread::sleep_for(milliseconds(7));
  }
  kill(children[KilledUnderLoad::kVictim], SIGKILL);
  children.push_back(job.start(KilledUnderLoad::kVictim, true));
  std::vector<int> statuses;
  for (const pid_t child : children) {
    waitpid(child, &statuses.emplace_back(), 0);
  }
  EXPECT_THAT(statuses, ElementsAre(0, SIGKILL, 0, 0, 0));
}

}  // namespace
}  // namespace wheelhouse::ep
