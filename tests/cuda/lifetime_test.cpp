#include <gmock/gmock.h>

#include "cuda/emulated_ranks.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

void check_round_trip(StagedBuffer& buffer, const std::function<void()>& /*meet*/) {
  check_high_throughput(buffer, uneven_batch(1, buffer.mesh().topology().ranks(), 5));
}

TEST(Lifetime, MemoryIsClearedByTheRoutineForItsKind) {
  emulator::Machine machine({});
  const auto runtime = machine.open_runtime(0);
  for (const MemoryKind kind : {MemoryKind::device, MemoryKind::pinned}) {
    const Memory memory(*runtime, kind, 4);
    memory.clear({1, 2});
    EXPECT_EQ(read<uint8_t>(memory.block(), 0, 4),
              (std::vector<uint8_t>{emulator::kPoison, 0, 0, emulator::kPoison}));
  }
  // So every other test would notice.
  EXPECT_THROW(runtime->clear(runtime->allocate(MemoryKind::pinned, 4).get(), 4), Failure);
}

TEST(Lifetime, EveryProxyHasARingOfItsOwnAndServesIt) {
  EmulatedRanks ranks(4, 1);
  ranks.device.proxies = 3;
  ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
    std::set<const Command*> rings;
    for (const auto& proxy : buffer.mesh().proxies()) {
      const CommandRing ring = proxy->ring();
      EXPECT_EQ(ranks.machine.kind_of(ring.slots), MemoryKind::pinned);
      EXPECT_EQ(ranks.machine.kind_of(ring.taken), MemoryKind::pinned);
      EXPECT_EQ(ranks.machine.kind_of(ring.tickets), MemoryKind::device);
      EXPECT_EQ(*ring.tickets + *ring.taken + ring.slots[ring.size - 1].sequence, 0);
      rings.insert(ring.slots);
    }
    EXPECT_EQ(rings.size(), 3);
    check_round_trip(buffer, meet);
    for (const auto& proxy : buffer.mesh().proxies()) {
      EXPECT_TRUE(buffer.mesh().rank() != 0 || *proxy->ring().tickets > 0);
    }
  });
}

// The emulator refuses an allocation or a launch while another device is current, and each thread starts on
// 0.
TEST(Lifetime, TheRanksOwnDeviceIsCurrentAndRegistered) {
  EmulatedRanks ranks(2, 1);
  ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
    const auto other = ranks.machine.open_runtime(7);
    other->make_current();
    EXPECT_THROW(buffer.mesh().runtime().allocate(MemoryKind::device, 1), Failure);
    check_round_trip(buffer, meet);
    EXPECT_THAT(buffer.mesh().describe_network(), HasSubstr("from GPU memory"));
    other->make_current();
  });
  const std::vector<std::optional<int>> registered = ranks.cxi.registrations();
  EXPECT_EQ(std::set(registered.begin(), registered.end()), (std::set<std::optional<int>>{0, 1}));
}

TEST(Lifetime, IfOneRankCannotRegisterGpuMemoryAllUsePinned) {
  EmulatedRanks ranks(2, 1);
  ranks.adjust = [](BufferOptions& options, DeviceOptions& /*device*/) {
    options.open_fabric = [open = options.open_fabric, rank = options.rank](auto& fabric, auto& memory) {
      return rank == 1 && memory.device ? throw Failure("no dmabuf") : open(fabric, memory);
    };
  };
  ranks.run_all([](StagedBuffer& buffer, auto& meet) {
    EXPECT_THAT(buffer.mesh().describe_network(), HasSubstr("through pinned memory"));
    check_round_trip(buffer, meet);
  });
}

TEST(Lifetime, AProviderThatNeedsCudaCallsGetsNoGpuMemory) {
  const auto word = std::make_unique<uint64_t>();
  const auto open_with = [&](int status) {
    const StrictCxi cxi({.option_status = status});
    open_transport_on(cxi.library(), {}, {reinterpret_cast<std::byte*>(word.get()), 8, 0});
  };
  EXPECT_THAT([&] { open_with(-FI_EOPNOTSUPP); }, ThrowsMessage<Failure>(HasSubstr("CUDA_API_PERMITTED")));
  EXPECT_NO_THROW(open_with(-FI_ENOPROTOOPT));
}

TEST(Lifetime, DestroyWithTrafficPendingFreesEverythingAndMayBeRepeated) {
  EmulatedRanks ranks(4, 2);
  ranks.run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const reference::Batch batch = uneven_batch(1, 4, 6);
    const int rank = buffer.mesh().rank();
    const Arrays own(batch, rank);
    LowLatencyDispatched result;
    const auto receipt = buffer.low_latency_dispatch({{6, 40, 16}, own.values.data(), own.topk()}, result);
    // The others leave without their hooks, and what they sent still arrives.
    if (rank == 0) {
      buffer.receive(receipt);
      Expected(batch, {4, 2}, rank).low_latency_dispatched(result, 6, Quantization::none, {});
    }
    buffer.on_device().destroy();
    buffer.on_device().destroy();
    EXPECT_THAT([&] { buffer.on_device().check(); }, ThrowsMessage<InvalidArgument>(HasSubstr("destroyed")));
  });
  for (int device = 0; device < 4; ++device) {
    ranks.machine.wait(device);
  }
  EXPECT_EQ(ranks.machine.live_allocations(), 0);
}

TEST(Lifetime, ASetUpThatFailsOnOneRankIsUndoneOnAll) {
  for (const int failing_attempt : {2, 3}) {
    EmulatedRanks ranks(4, 2);
    ranks.adjust = [&](BufferOptions& options, DeviceOptions& /*device*/) {
      options.open_fabric = [&, open = options.open_fabric, rank = options.rank, attempt = 0](
                                auto& fabric, auto& memory) mutable {
        return rank == 1 && ++attempt == failing_attempt ? throw Failure("no NIC") : open(fabric, memory);
      };
    };
    EXPECT_THAT(ranks.try_all(check_round_trip), Each("rank 1: no NIC"));
    EXPECT_EQ(ranks.machine.live_allocations(), 0);
  }
}

TEST(Lifetime, RanksMustAgreeOnTheirProxies) {
  EmulatedRanks ranks(2, 1);
  ranks.adjust = [](BufferOptions& options, DeviceOptions& device) { device.proxies = 1 + options.rank; };
  EXPECT_THAT(ranks.try_all(check_round_trip), Each(HasSubstr("use proxies=1 on every rank")));
}

TEST(Lifetime, BarriersAndMasksServeMoreRanksThanABlockHasThreads) {
  EmulatedRanks ranks(34, 8);
  ranks.options.enable_shrink = true;
  ranks.options.nvl_bytes = 0;
  ranks.options.rdma_bytes = low_latency_size_hint(1, 8, 34, 34);
  ranks.device.warps_per_block = ranks.device.proxies = ranks.device.most_channels = 1;
  ranks.run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    EXPECT_THROW(buffer.on_device().set_masked(-1, true), InvalidArgument);
    EXPECT_THROW(buffer.on_device().set_masked(34, true), InvalidArgument);
    EXPECT_THROW(buffer.on_device().set_masked(buffer.mesh().rank(), true), InvalidArgument);
    buffer.on_device().resynchronize();
    check_low_latency(buffer, reference::Batch::random(1, std::vector(34, 1), 34, 8, 2), 1);
  });
}

}  // namespace
}  // namespace wheelhouse::ep::cuda
