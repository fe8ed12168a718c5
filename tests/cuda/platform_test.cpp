// What the back end asks of CUDA and of the provider, and what it does with a no.

#include <gmock/gmock.h>

#include "cuda/emulated_ranks.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using std::chrono::milliseconds;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// Runs both modes, and returns each rank's warnings.
std::vector<std::vector<std::string>> warnings_of(EmulatedRanks& ranks, const std::string& network) {
  std::vector<std::vector<std::string>> warnings(ranks.options.ranks);
  ranks.options.fabric.provider = "cxi";
  ranks.adjust = [&](BufferOptions& options, DeviceOptions& /*device*/) {
    options.warn = [&said = warnings[options.rank]](const std::string& words) { said.push_back(words); };
  };
  ranks.run_all([&](StagedBuffer& buffer, auto& /*meet*/) {
    const reference::Batch batch = uneven_batch(1, ranks.options.ranks, 5);
    check_low_latency(buffer, batch, 5);
    check_high_throughput(buffer, batch);
    EXPECT_THAT(buffer.mesh().describe_network(), HasSubstr(network));
  });
  return warnings;
}

TEST(Platform, TheFastPathAndAChosenSlowOneGiveNoWarning) {
  EmulatedRanks fast(4, 2);
  EXPECT_THAT(warnings_of(fast, "from GPU memory"), Each(IsEmpty()));
  EmulatedRanks chosen(2, 1, {}, {.has_gdrcopy = false});
  chosen.device.allow_device_registration = false;
  EXPECT_THAT(warnings_of(chosen, "through pinned memory"), Each(IsEmpty()));
}

TEST(Platform, WithoutGdrCopyPinnedMemoryIsUsedAndThatIsSaidOnce) {
  EmulatedRanks ranks(2, 1, {}, {.has_gdrcopy = false});
  EXPECT_THAT(warnings_of(ranks, "through pinned memory"),
              Each(ElementsAre(AllOf(HasSubstr("pinned host memory"), HasSubstr("without GDRCopy"),
                                     HasSubstr("FI_HMEM_CUDA_USE_GDRCOPY=1")))));
}

TEST(Platform, ATransportsFallBackIsSaidOnceHoweverManyProxiesThereAre) {
  EmulatedRanks ranks(2, 1, {}, {.has_hybrid_descriptors = false});
  EXPECT_THAT(warnings_of(ranks, "from GPU memory"), Each(ElementsAre(HasSubstr("hybrid descriptor"))));
}

TEST(Platform, AGpuThatDoesNotOrderANicsWritesIsNotWrittenByOne) {
  EmulatedRanks ranks(2, 1, {}, {.gpus_order_writes = false});
  ranks.options.timeout = milliseconds(2000);
  EXPECT_THAT(warnings_of(ranks, "through pinned memory"),
              Each(ElementsAre(HasSubstr("cudaDevAttrGPUDirectRDMAWritesOrdering"))));
}

TEST(Platform, GpusWithoutNativeAtomicsBetweenThemUseTheNetwork) {
  EmulatedRanks ranks(2, 2);
  ranks.machine.interconnect().has_peer_atomics = false;
  EXPECT_THAT(warnings_of(ranks, "from GPU memory"),
              Each(ElementsAre(AllOf(HasSubstr("ranks 0 and 1"), HasSubstr("NativeAtomicSupported")))));
}

TEST(Platform, ARegionIsFreedOnlyOnceItsPeersHaveClosedTheirMappings) {
  EmulatedRanks ranks(4, 4);
  ranks.run_all([](StagedBuffer& /*buffer*/, auto& /*meet*/) {});
  EXPECT_EQ(ranks.machine.live_allocations(), 0);
}

TEST(Platform, ARegionThatAStalledPeerHasMappedIsSetAsideAndFreedLater) {
  EmulatedRanks ranks(2, 2);
  ranks.options.timeout = milliseconds(100);
  const std::byte* region = nullptr;
  ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
    if (buffer.mesh().rank() == 0) {
      region = buffer.mesh().region().as();
      buffer.on_device().destroy();
      EXPECT_EQ(ranks.machine.kind_of(region), MemoryKind::device);
    }
    meet();
  });
  EXPECT_EQ(ranks.machine.live_allocations(), 0);
}

}  // namespace
}  // namespace wheelhouse::ep::cuda
