#include "kernels/membership.hpp"

#include <gmock/gmock.h>

#include "cuda/emulated_ranks.hpp"
#include "kernels/noticeboard.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using reference::Batch;
using std::chrono::milliseconds;
using testing::ElementsAre;
using testing::IsEmpty;

Batch batch_of(int step) { return Batch::random(step, {3, 3, 3, 3}, 8, 8, 3); }

/// A dispatch and a combine, checked bit for bit. Returns the ranks that are masked after them.
std::vector<int> take_step(StagedBuffer& buffer, int step, milliseconds pause = {}) {
  return MaskFollower(buffer,
                      [&] {
                        const Block masks = buffer.bench().allocate(4 * sizeof(int32_t));
                        buffer.on_device().copy_masks(reinterpret_cast<int32_t*>(masks.get()));
                        return read<int32_t>(buffer.bench().download(masks, 4 * sizeof(int32_t)), 0, 4);
                      })
      .check(batch_of(step), 3, pause);
}

// Rank 3 gets its last message to all but rank 1, for which the others then wait longer than the timeout.
TEST(Membership, ARankDiesHalfWayThroughSendingAndANewOneTakesItsPlace) {
  EmulatedRanks ranks(4, 2);
  make_elastic(ranks.options);
  ranks.options.timeout = milliseconds(1400);
  const Noticeboard board(4);
  ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
    const int rank = buffer.mesh().rank();
    CudaBuffer& device = buffer.on_device();
    join(device, rank, board.for_rank(rank), {0, 1, 2, 3});
    EXPECT_THAT(take_step(buffer, 1), IsEmpty());
    meet();
    if (rank != 3) {
      EXPECT_THAT(take_step(buffer, 2, milliseconds(rank == 1 ? 150 : 0)), ElementsAre(3));
      device.disconnect(3);
      join(device, rank, board.for_rank(rank), {0, 1, 2, 3});
      EXPECT_THAT(take_step(buffer, 3), IsEmpty());
      return;
    }
    const Arrays own(batch_of(2), rank);
    LowLatencyDispatched result;
    device.set_masked(1, true);
    buffer.receive(buffer.low_latency_dispatch({{3, 8, 8}, own.values.data(), own.topk()}, result));
    for (const int peer : {0, 1, 2}) {
      device.disconnect(peer);
    }
    CudaBuffer successor(buffer.mesh().options(), buffer.mesh().device(), {});
    StagedBuffer staged(successor, buffer.bench(), ranks.sms);
    join(successor, rank, board.for_rank(rank), {0, 1, 2, 3});
    EXPECT_THAT(take_step(staged, 3), IsEmpty());
  });
}

TEST(Membership, AGraphOutlivesJoinsAndLeavesOnEveryPath) {
  for (const int lanes : {2, 4}) {
    EmulatedRanks ranks(4, lanes);
    make_elastic(ranks.options);
    ranks.adjust = [](BufferOptions& options, DeviceOptions& device) {
      device.allow_device_registration = options.rank != 2;
    };
    const Noticeboard board(4);
    ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
      const int rank = buffer.mesh().rank();
      CudaBuffer& device = buffer.on_device();
      const std::array<int64_t, 4> experts{0, 1, 2, 3};
      const Block ids = buffer.bench().upload(experts.data(), sizeof(experts));
      const Block row = buffer.bench().allocate(16);
      std::vector<Block> kept;
      device.place({buffer.bench().stream(), 1,
                    [&](size_t size) { return kept.emplace_back(buffer.bench().allocate(size)); }});
      LowLatencyDispatched result;
      const auto replay = buffer.bench().capture([&] {
        device.receive(device.low_latency_dispatch(
            {{1, 8, 4}, reinterpret_cast<Bf16*>(row.get()), {reinterpret_cast<int64_t*>(ids.get()), 1, 4}},
            result));
      });
      buffer.set_sms(1);
      const auto sources_of_replay = [&] {
        replay();
        return read<int32_t>(buffer.bench().download(result.counts, sizeof(int32_t)), 0, 1)[0];
      };

      EXPECT_EQ(sources_of_replay(), 1);
      for (int round = 0; round < 2; ++round) {
        join(device, rank, board.for_rank(rank), {0, 1, 2, 3});
        EXPECT_THAT(take_step(buffer, round), IsEmpty());
        EXPECT_EQ(sources_of_replay(), 4);
        // Rank 2's pinned memory keeps its group from mapping it, if there is a network at all.
        EXPECT_EQ(buffer.mesh().low_latency_link_to(rank ^ 1).theirs != nullptr, rank < 2 || lanes == 4);
        EXPECT_EQ(buffer.mesh().low_latency_link_to(rank ^ 2).theirs != nullptr, lanes == 4);
        for (int peer = 0; peer < 4; ++peer) {
          if ((peer == 1) != (rank == 1)) {
            device.disconnect(peer);
          }
        }
        EXPECT_EQ(sources_of_replay(), rank == 1 ? 1 : 3);
        meet();
      }
    });
  }
}

}  // namespace
}  // namespace wheelhouse::ep::cuda
