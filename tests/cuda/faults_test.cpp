#include <gmock/gmock.h>

#include "cuda/emulated_ranks.hpp"

namespace wheelhouse::ep::cuda {
namespace {

using reference::Batch;
using std::chrono::milliseconds;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<int32_t> masks_of(StagedBuffer& buffer) {
  const size_t ranks = buffer.mesh().topology().ranks();
  const Block masks = buffer.bench().allocate(ranks * sizeof(int32_t));
  buffer.on_device().copy_masks(reinterpret_cast<int32_t*>(masks.get()));
  return read<int32_t>(buffer.bench().download(masks, ranks * sizeof(int32_t)), 0, ranks);
}

void low_latency_dispatch(StagedBuffer& buffer, const Arrays& own, int most_tokens, int experts) {
  LowLatencyDispatched result;
  buffer.receive(buffer.low_latency_dispatch(
      {{most_tokens, own.hidden, experts}, own.values.data(), own.topk()}, result));
}

/// Runs `call` on all but the last rank, which stays away until they are done.
std::vector<std::string> errors_without_last_rank(EmulatedRanks& ranks,
                                                  const std::function<void(StagedBuffer&)>& call) {
  std::vector<std::string> errors(ranks.options.ranks - 1);
  ranks.try_all([&](StagedBuffer& buffer, auto& meet) {
    if (const size_t rank = buffer.mesh().rank(); rank < errors.size()) {
      try {
        call(buffer);
      } catch (const Failure& error) {
        errors[rank] = error.what();
      }
      EXPECT_THAT([&] { buffer.on_device().check(); },
                  ThrowsMessage<Failure>(HasSubstr("can only be destroyed")));
    }
    meet();
  });
  return errors;
}

TEST(Faults, EveryWaitHasADeadlineAndNamesTheRank) {
  const std::vector<std::function<void(StagedBuffer&)>> calls{
      [](StagedBuffer& buffer) { check_high_throughput(buffer, uneven_batch(1, 2, 5)); },
      [](StagedBuffer& buffer) { check_low_latency(buffer, uneven_batch(1, 2, 5), 5); },
      [](StagedBuffer& buffer) {
        buffer.on_device().resynchronize();
        buffer.finish();
      }};
  for (const auto& call : calls) {
    EmulatedRanks ranks(2, 2);
    ranks.options.timeout = milliseconds(100);
    EXPECT_THAT(errors_without_last_rank(ranks, call), Each(HasSubstr("rank 1 did not answer within 0.1 s")));
  }
}

TEST(Faults, APeerThatStallsAmidTheRowsIsNamed) {
  EmulatedRanks ranks(2, 1);
  ranks.options.timeout = milliseconds(300);
  ranks.device.proxies = 1;
  const auto errors = ranks.try_all([&](StagedBuffer& buffer, auto& meet) {
    ranks.cxi.delay_write_to(buffer.mesh().layout().group_pipe(0).ring.offset);
    meet();
    check_high_throughput(buffer, Batch::random(1, {40, 0}, 2, 8, 1, reference::Pattern::one_expert));
  });
  EXPECT_THAT(errors[1], AllOf(HasSubstr("in dispatch"), HasSubstr("rank 0 did not answer")));
}

TEST(Faults, ALinkThatIsDownEndsTheWaitAtOnce) {
  EmulatedRanks ranks(2, 1);
  ranks.options.timeout = std::chrono::hours(1);
  ranks.device.proxies = 1;
  ranks.device.allow_device_registration = false;
  const auto errors = ranks.try_all([&](StagedBuffer& buffer, auto& meet) {
    ranks.cxi.set_link(buffer.mesh().network_region().as(), StrictCxi::Link::down);
    meet();
    check_high_throughput(buffer, uneven_batch(1, 2, 5));
  });
  EXPECT_THAT(errors,
              ElementsAre(HasSubstr("rank 1 cannot be reached"), HasSubstr("rank 0 cannot be reached")));
}

TEST(Faults, AnInterruptEndsTheKernelsWaitToo) {
  EmulatedRanks ranks(2, 2);
  ranks.options.timeout = std::chrono::hours(1);
  ranks.options.check_interrupt = [] { throw Failure("Ctrl-C"); };
  EXPECT_THAT(errors_without_last_rank(
                  ranks, [](StagedBuffer& buffer) { check_high_throughput(buffer, uneven_batch(1, 2, 5)); }),
              Each("Ctrl-C"));
}

TEST(Faults, InAGraphALostRankStopsTheDeviceAndIsNamedLater) {
  EmulatedRanks ranks(2, 2);
  ranks.options.timeout = milliseconds(100);
  const auto errors = errors_without_last_rank(ranks, [](StagedBuffer& buffer) {
    buffer.bench().capture([&] { buffer.on_device().resynchronize(); })();
    EXPECT_THAT([&] { buffer.bench().wait(); }, ThrowsMessage<Failure>(HasSubstr("trapped")));
    buffer.on_device().check();
  });
  EXPECT_THAT(errors, Each(HasSubstr("rank 1 did not answer")));
}

TEST(Faults, ADispatchThatWaitsCannotBeCaptured) {
  EmulatedRanks(1, 1).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    EXPECT_THAT(
        [&] {
          buffer.bench().capture(
              [&] { buffer.on_device().dispatch({nullptr, 0, 16}, Routing{.experts = 1}); });
        },
        ThrowsMessage<InvalidArgument>(HasSubstr("cannot capture")));
  });
}

TEST(Faults, DifferentCallsAreAnErrorOnEveryRankAndHarmNothing) {
  EmulatedRanks(4, 2).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const int odd = buffer.mesh().rank() == 3 ? 1 : 0;
    const Batch batch = uneven_batch(1, 4, 5);
    buffer.set_sms(1 + odd);
    EXPECT_THAT([&] { check_high_throughput(buffer, batch); },
                ThrowsMessage<InvalidArgument>(HasSubstr("num_sms")));
    buffer.set_sms(2);
    EXPECT_THAT([&] { check_low_latency(buffer, batch, 5 + odd); },
                ThrowsMessage<InvalidArgument>(HasSubstr("must make the same calls")));
    check_high_throughput(buffer, batch);
    check_low_latency(buffer, batch, 7);
  });
}

TEST(Faults, TheHandleOfARefusedDispatchMovesNoRows) {
  EmulatedRanks(2, 2).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    CudaBuffer& device = buffer.on_device();
    const Block zeros = buffer.bench().upload(std::array<int32_t, 4>{}.data(), 16);
    const Routing routing{
        nullptr, reinterpret_cast<int32_t*>(zeros.get()), 2 + 2 * buffer.mesh().rank(), TopK{}, nullptr, 1,
        1};
    // In a graph, the combine is queued before the host can know of the refusal.
    std::vector<Dispatched> kept;
    buffer.bench().capture([&] {
      const Dispatched& sent = kept.emplace_back(device.dispatch({nullptr, 0, 16}, routing));
      device.combine({reinterpret_cast<Bf16*>(sent.fields[kValues].get()), 1, 8}, *sent.routes);
    })();
    EXPECT_THAT([&] { buffer.finish(); }, ThrowsMessage<InvalidArgument>(HasSubstr("num_experts")));
    check_high_throughput(buffer, uneven_batch(1, 2, 5));
  });
}

TEST(Faults, WhatOnlyAKernelCanSeeIsReportedAndOverrunsNothing) {
  EmulatedRanks(1, 1).run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const Batch batch = Batch::random(1, {5}, 4, 8, 3, reference::Pattern::one_expert);
    const auto refuses = [](const char* words) { return ThrowsMessage<InvalidArgument>(HasSubstr(words)); };
    Arrays own(batch, 0);
    Routing routing = own.routing(buffer.mesh().topology(), 4);
    routing.worst_tokens = 2;
    EXPECT_THAT([&] { buffer.dispatch(own.payload(), routing); }, refuses("receives 5 tokens"));
    EXPECT_THAT([&] { buffer.on_device().count_routes({}, 1025, {}); }, refuses("1024 experts per rank"));

    own.ids[4] = int64_t{1} << 32;
    EXPECT_THAT([&] { buffer.count_routes(own.topk(), 4, own.counts(buffer.mesh().topology(), 4)); },
                refuses("topk_idx[1, 1] is 4294967296"));
    EXPECT_THAT([&] { low_latency_dispatch(buffer, own, 5, 4); }, refuses("topk_idx[1, 1] is 4294967296"));
    std::ranges::fill(own.ids, 0);
    EXPECT_THAT([&] { low_latency_dispatch(buffer, own, 5, 4); }, refuses("repeats an expert"));
    EXPECT_THAT([&] { low_latency_dispatch(buffer, own, 5, 1); }, refuses("repeats an expert"));

    const std::vector<Bf16> rows(size_t{4} * 5 * 8);
    const std::vector<int32_t> tokens(20);
    std::vector<Bf16> out(own.values.size());
    const auto combine_with = [&](const std::vector<int64_t>& ranges) {
      buffer.receive(buffer.low_latency_combine({{5, 8, 4},
                                                 rows.data(),
                                                 tokens.data(),
                                                 ranges.data(),
                                                 own.topk(),
                                                 own.weights.data(),
                                                 out.data()}));
    };
    EXPECT_THAT([&] { combine_with({0, 0, 0, int64_t{4} << 32 | 2}); }, refuses("not that of a finished"));
    EXPECT_THAT([&] { combine_with({0, 0, 0, 0}); }, refuses("did not send it"));
    EXPECT_THAT(
        [&] {
          buffer.on_device().dispatch({reinterpret_cast<const std::byte*>(rows.data() + 1), 0, 16},
                                      routing = {.experts = 4});
        },
        refuses("multiple of 16 bytes"));
    check_every_operation(buffer);
  });
}

TEST(Masks, ALostRankIsMaskedAndCanBeTakenBack) {
  for (const int way_back : {0, 1, 2}) {
    EmulatedRanks ranks(4, 2);
    ranks.options.enable_shrink = true;
    ranks.options.timeout = milliseconds(700);
    ranks.device.allow_device_registration = way_back != 2;
    ranks.run_all([&](StagedBuffer& buffer, auto& meet) {
      const Batch batch = Batch::random(1, {3, 3, 3, 3}, 8, 8, 3);
      check_low_latency(buffer, batch, 3);
      if (buffer.mesh().rank() != 2) {
        low_latency_dispatch(buffer, Arrays(batch, buffer.mesh().rank()), 3, 8);
        EXPECT_THAT(masks_of(buffer), ElementsAre(0, 0, 1, 0));
        check_low_latency(buffer, batch, 3, Quantization::none, {2});
      }
      meet();
      buffer.on_device().clear_masks();
      if (way_back == 0) {
        buffer.on_device().resynchronize();
      } else {
        buffer.finish();
        buffer.mesh().network_region().clear(buffer.mesh().layout().rdma_buffer());
        meet();
      }
      check_low_latency(buffer, batch, 3);
      EXPECT_THAT(masks_of(buffer), Each(0));
    });
  }
}

TEST(Masks, AGraphOutlivesAChangeOfMasks) {
  EmulatedRanks ranks(2, 2);
  ranks.options.enable_shrink = true;
  ranks.run_all([](StagedBuffer& buffer, auto& /*meet*/) {
    const int64_t expert = 0;
    const Block ids = buffer.bench().upload(&expert, sizeof(expert));
    const Block row = buffer.bench().allocate(16);
    CudaBuffer& device = buffer.on_device();
    LowLatencyDispatched result;
    const auto replay = buffer.bench().capture([&] {
      device.receive(device.low_latency_dispatch(
          {{1, 8, 2}, reinterpret_cast<Bf16*>(row.get()), {reinterpret_cast<int64_t*>(ids.get()), 1, 1}},
          result));
    });
    const int rank = buffer.mesh().rank();
    for (const bool is_masked : {false, true, false}) {
      device.set_masked(1 - rank, is_masked);
      replay();
      EXPECT_EQ(read<int32_t>(buffer.bench().download(result.counts, sizeof(int32_t)), 0, 1)[0],
                (1 - rank) * (is_masked ? 1 : 2));
    }
  });
}

}  // namespace
}  // namespace wheelhouse::ep::cuda
