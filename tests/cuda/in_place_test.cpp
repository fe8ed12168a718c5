// Rows that are written and read where they lie: what that saves, and what it must not harm.

#include <gmock/gmock.h>

#include "cuda/emulated_ranks.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using reference::Batch;

constexpr int kHidden = 7168;
constexpr size_t kRowBytes = kHidden * sizeof(Bf16);

struct Moved {
  double read = 0;
  double written = 0;
};

/// What all ranks' kernels move in one call.
Moved moved_by(emulator::Traffic& traffic, const std::function<void()>& meet,
               const std::function<void()>& call) {
  meet();
  const size_t read = traffic.read;
  const size_t written = traffic.written;
  meet();
  call();
  meet();
  return {static_cast<double>(traffic.read - read), static_cast<double>(traffic.written - written)};
}

void expect_rows(const char* what, const Moved& moved, size_t read, size_t written) {
  const auto once = testing::AllOf(testing::Ge(1.0), testing::Le(1.03));
  EXPECT_THAT(moved.read / static_cast<double>(read * kRowBytes), once) << what << " reads";
  EXPECT_THAT(moved.written / static_cast<double>(written * kRowBytes), once) << what << " writes";
  testing::Test::RecordProperty(what, text(moved.read / static_cast<double>(read * kRowBytes), " ",
                                           moved.written / static_cast<double>(written * kRowBytes)));
}

bool lies_in_region(const StagedBuffer& buffer, const Block& block) {
  const std::byte* region = buffer.mesh().region().as();
  return std::less_equal()(region, block.get()) &&
         std::less()(block.get(), region + buffer.mesh().layout().size());
}

size_t received_rows(const Batch& batch, const Topology& topology, int first_rank, int end_rank) {
  size_t rows = 0;
  for (int rank = first_rank; rank < end_rank; ++rank) {
    rows += Expected(batch, topology, rank).rows();
  }
  return rows;
}

/// Ranks, and whether there are bulk copies.
class OneGroup : public testing::TestWithParam<std::pair<int, bool>> {};

TEST_P(OneGroup, EachRowIsReadOnceAndWrittenOnce) {
  constexpr int tokens = 6;
  const int count = GetParam().first;
  const Batch batch = Batch::random(1, std::vector(count, tokens), 256, kHidden, 8, reference::Pattern::full);
  const size_t all_tokens = size_t{tokens} * count;
  const size_t all_rows = received_rows(batch, {count, count}, 0, count);
  emulator::Traffic traffic;
  EmulatedRanks ranks(count, count, {.has_bulk_copies = GetParam().second, .traffic = &traffic});
  ranks.options.nvl_bytes = 4 << 20;
  ranks.device.most_ring_bytes = 1 << 20;
  ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
    const Expected expected(batch, buffer.mesh().topology(), buffer.mesh().rank());
    Arrays own(batch, buffer.mesh().rank());
    const Routing routing = own.routing(buffer.mesh().topology(), batch.experts);
    const reference::Row outputs = expected.outputs();
    Dispatched sent;
    Combined summed;
    const auto combine = [&] {
      summed = buffer.combine({outputs.data(), expected.rows(), kHidden, batch.topk,
                               reinterpret_cast<float*>(sent.fields[kWeights].get())},
                              *sent.routes);
    };
    const Moved dispatched = moved_by(traffic, meet, [&] { sent = buffer.dispatch(own.payload(), routing); });
    expected.dispatched(sent.fields, expected.rows());
    const Moved combined = moved_by(traffic, meet, combine);
    expected.combined(summed, false);
    buffer.lends_inputs = false;
    const Moved through_rings = moved_by(traffic, meet, combine);
    expected.combined(summed, false);
    if (buffer.mesh().rank() == 0) {
      expect_rows("dispatch", dispatched, all_tokens, all_rows);
      expect_rows("combine", combined, all_rows, all_tokens);
      EXPECT_GT(through_rings.written, 1.5 * combined.written);
    }
  });
}

INSTANTIATE_TEST_SUITE_P(InPlace, OneGroup,
                         testing::Values(std::pair(2, false), std::pair(4, true), std::pair(8, true)));

TEST(InPlace, AZeroCopyCombineCopiesNoRowWithinAGroupOrForTheNetwork) {
  constexpr int tokens = 3;
  constexpr int topk = 2;
  for (const int lanes : {2, 1}) {
    const Batch batch = Batch::random(1, {tokens, tokens}, 8, kHidden, topk, reference::Pattern::full);
    emulator::Traffic traffic;
    EmulatedRanks ranks(2, lanes, {.traffic = &traffic});
    ranks.options.rdma_bytes = low_latency_size_hint(tokens, kHidden, 2, 8);
    ranks.options.nvl_bytes = lanes == 2 ? 0 : ranks.options.rdma_bytes;
    ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
      const auto both_calls = [&] { check_low_latency(buffer, batch, tokens); };
      const Moved lent = moved_by(traffic, meet, both_calls);
      buffer.lends_inputs = false;
      const Moved copied = moved_by(traffic, meet, both_calls);
      const double rows = 2.0 * tokens * topk * kRowBytes;
      EXPECT_NEAR(copied.read - lent.read, rows, 0.03 * rows) << lanes;
      EXPECT_NEAR(copied.written - lent.written, rows, 0.03 * rows) << lanes;
    });
  }
}

TEST(InPlace, TheCombineBufferOfADueHookIsNotHandedOut) {
  EmulatedRanks(2, 2).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const LowLatencyShape shape{2, 8, 2};
    CudaBuffer& device = buffer.on_device();
    const Block no_rows = buffer.bench().upload(std::array<int64_t, 2>{}.data(), 16);
    const Block first = device.next_combine_buffer(shape);
    const Receipt receipt = device.low_latency_combine(
        {shape, reinterpret_cast<Bf16*>(first.get()), nullptr, reinterpret_cast<int64_t*>(no_rows.get())});
    EXPECT_THAT(device.next_combine_buffer(shape), testing::AllOf(testing::NotNull(), testing::Ne(first)));
    device.receive(receipt);
    EXPECT_EQ(device.next_combine_buffer(shape), first);
    buffer.finish();
  });
}

TEST(InPlace, ResultsThatAreHeldKeepTheirBytesAndLaterOnesTakeTheRings) {
  EmulatedRanks ranks(4, 4);
  ranks.options.nvl_bytes = ranks.device.most_ring_bytes + (24 << 10);
  ranks.run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const int rank = buffer.mesh().rank();
    const Topology& topology = buffer.mesh().topology();
    std::vector<Batch> batches;
    std::vector<Dispatched> held;
    const auto dispatch = [&] {
      const Batch& batch = batches.emplace_back(uneven_batch(batches.size(), 4, 20));
      Arrays own(batch, rank);
      held.push_back(buffer.dispatch_on_device(own.payload(), own.routing(topology, batch.experts)));
      return lies_in_region(buffer, held.back().fields[kValues]);
    };
    EXPECT_TRUE(dispatch());
    for (int call = 0; call < 10; ++call) {
      dispatch();
    }
    EXPECT_FALSE(dispatch());
    // The group lets go of them rank by rank, so some lend while others cannot.
    for (int releasing = 0; releasing < 4; ++releasing) {
      for (size_t call = 0; call < held.size() && releasing == rank; ++call) {
        const Arrays own(batches[call], rank);
        const Expected expected(batches[call], topology, rank);
        expected.dispatched(buffer.fetch(std::move(held[call]), own.payload(), own.slots).fields,
                            expected.rows());
      }
      check_high_throughput(buffer, uneven_batch(releasing, 4, 20));
    }
    EXPECT_TRUE(dispatch());
  });
}

TEST(InPlace, AResultOutlivesItsBufferAndDroppingItFreesNoMemory) {
  EmulatedRanks ranks(2, 2);
  ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
    const Batch batch = uneven_batch(1, 2, 9);
    const Expected expected(batch, buffer.mesh().topology(), buffer.mesh().rank());
    Arrays own(batch, buffer.mesh().rank());
    Dispatched sent =
        buffer.dispatch_on_device(own.payload(), own.routing(buffer.mesh().topology(), batch.experts));
    EXPECT_TRUE(lies_in_region(buffer, sent.fields[kValues]));
    const std::byte* region = buffer.mesh().region().as();
    buffer.on_device().destroy();
    meet();
    expected.dispatched(sent.fields, expected.rows());
    sent = {};
    buffer.bench().wait();
    EXPECT_EQ(ranks.machine.kind_of(region), MemoryKind::device);
  });
  free_memory_set_aside();
  EXPECT_EQ(ranks.machine.live_allocations(), 0);
}

TEST(InPlace, ADispatchWithTooLittleRoomWritesNothingBeyondIt) {
  EmulatedRanks(2, 2).run_all([](StagedBuffer& buffer, auto& meet) {
    const Batch batch = Batch::random(1, {9, 9}, 2, 256, 2, reference::Pattern::full);
    Arrays own(batch, buffer.mesh().rank());
    Routing routing = own.routing(buffer.mesh().topology(), batch.experts);
    routing.worst_tokens = 1;
    // The result takes the pool's first row, just before this.
    Block first = buffer.on_device().allocate_shared(512);
    const Block guard = buffer.on_device().allocate_shared(16 << 10);
    first.reset();
    meet();
    EXPECT_THAT([&] { buffer.dispatch(own.payload(), routing); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr("receives 18 tokens")));
    EXPECT_THAT(read<uint8_t>(guard, 0, 16 << 10), testing::Each(emulator::kPoison));
  });
}

}  // namespace
}  // namespace wheelhouse::ep::cuda
