#include <gmock/gmock.h>

#include <algorithm>
#include <chrono>
#include <random>
#include <span>

#include "core/error.hpp"
#include "fabric/provider.hpp"
#include "kernels/strict_cxi.hpp"

namespace wheelhouse::ep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

constexpr size_t kWords = 1024;
constexpr size_t kWord = sizeof(uint64_t);

/// Three ranks on one double, all driven by the test's thread. Rank 0 sends; word 0 of each region is a
/// counter.
class Ranks {
 public:
  explicit Ranks(StrictCxi::Behaviour behaviour = {}, const FabricOptions& options = {},
                 std::optional<int> device = {})
      : cxi(std::move(behaviour)), words(3, std::vector<uint64_t>(kWords)), transports_(3) {
    std::vector<std::string> addresses(3);
    // In reverse, so that no endpoint's place is its rank.
    for (int rank = 2; rank >= 0; --rank) {
      transports_[rank] = open_transport_on(
          cxi.library(), options, {reinterpret_cast<std::byte*>(words[rank].data()), kWords * kWord, device});
      addresses[rank] = transports_[rank]->address();
    }
    sender().connect(addresses);
    for (size_t word = 1; word < kWords; ++word) {
      words[0][word] = word;
    }
  }
  Ranks(const Ranks&) = delete;
  Ranks& operator=(const Ranks&) = delete;
  ~Ranks() {
    transports_.clear();
    EXPECT_THAT(cxi.violations(), IsEmpty());
  }

  Transport& sender() { return *transports_[0]; }
  void write(int peer, size_t word, size_t count = 1) {
    sender().write(peer, word * kWord, word * kWord, count * kWord);
  }
  void poll(int times = 500) {
    while (times-- > 0) {
      sender().poll();
    }
  }

  /// Streams every word to both peers in random pieces. False if a counter ever ran ahead of the data.
  bool stream_is_ordered(uint64_t seed) {
    std::mt19937_64 random(seed);
    std::array<size_t, 3> sent{0, 1, 1};
    for (int steps = 0; steps < 100000 && (words[1][0] < kWords - 1 || words[2][0] < kWords - 1); ++steps) {
      if (const int peer = 1 + static_cast<int>(random() % 2); sent.at(peer) < kWords && random() % 2 == 0) {
        const size_t count = std::min<size_t>(1 + random() % 100, kWords - sent.at(peer));
        write(peer, sent.at(peer), count);
        sender().signal(peer, 0, count);
        sent.at(peer) += count;
      }
      sender().poll();
      for (const int peer : {1, 2}) {
        const auto announced = static_cast<ptrdiff_t>(words[peer][0]);
        if (!std::equal(words[0].begin() + 1, words[0].begin() + 1 + announced, words[peer].begin() + 1)) {
          return false;
        }
      }
    }
    poll(100);
    return words[1][0] == kWords - 1 && words[2][0] == kWords - 1;
  }

  StrictCxi cxi;
  std::vector<std::vector<uint64_t>> words;

 private:
  std::vector<std::unique_ptr<Transport>> transports_;
};

TEST(Transport, ASignalNeverOvertakesItsPayload) {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    ASSERT_TRUE(Ranks({.seed = seed, .largest_message = 256}).stream_is_ordered(seed)) << "seed " << seed;
  }
}

// With fences the transport holds no signal, so a provider that ignores them shows what holding prevents.
TEST(Transport, TheDoubleCatchesSignalsThatAreNotHeld) {
  int caught = 0;
  for (uint64_t seed = 0; seed < 50; ++seed) {
    caught +=
        Ranks({.seed = seed, .ignores_fences = true}, {.use_fences = true}).stream_is_ordered(seed) ? 0 : 1;
  }
  EXPECT_GT(caught, 45);
}

TEST(Transport, ASignalWaitsForExactlyTheWritesBeforeIt) {
  Ranks ranks;
  ranks.cxi.delay_write_to(2 * kWord);
  ranks.write(1, 1);
  ranks.sender().signal(1, 0, 1);
  ranks.write(1, 2);
  ranks.sender().signal(1, 0, 10);
  ranks.write(1, 3);
  ranks.poll();
  EXPECT_THAT(std::span(ranks.words[1]).first(4), ElementsAre(1, 1, 0, 3));
  ranks.cxi.delay_write_to(std::nullopt);
  ranks.poll();
  EXPECT_THAT(std::span(ranks.words[1]).first(4), ElementsAre(11, 1, 2, 3));
}

TEST(Transport, AStalledPeerDelaysNoOtherAndIsNotQuiet) {
  Ranks ranks({}, {.most_in_flight = 4});
  ranks.cxi.set_link(ranks.words[1].data(), StrictCxi::Link::stalled);
  for (const int peer : {1, 2}) {
    for (size_t word = 1; word < 20; ++word) {
      ranks.write(peer, word);
    }
    ranks.sender().signal(peer, 0, 1);
  }
  ranks.poll();
  EXPECT_EQ(ranks.words[2][0], 1U);
  EXPECT_TRUE(ranks.sender().is_quiet(2));
  EXPECT_FALSE(ranks.sender().is_quiet(1));
}

TEST(Transport, AFullQueueLosesAndRepeatsNothing) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    ASSERT_TRUE(Ranks({.seed = seed, .queue_depth = 1}).stream_is_ordered(seed)) << "seed " << seed;
  }
}

TEST(Transport, OperationsInFlightStayUnderTheCap) {
  Ranks ranks({.largest_message = 16}, {.most_in_flight = 6});
  EXPECT_TRUE(ranks.stream_is_ordered(1));
  EXPECT_EQ(ranks.cxi.most_in_flight(), 6U);
}

TEST(Transport, ADeadPeerIsNamedAndGetsNoSignalForLostData) {
  Ranks ranks;
  ranks.cxi.set_link(ranks.words[1].data(), StrictCxi::Link::down);
  ranks.write(1, 1);
  ranks.sender().signal(1, 0, 1);
  ranks.poll();
  EXPECT_EQ(ranks.sender().failure(1), "No route to host");
  EXPECT_EQ(ranks.sender().failure(2), std::nullopt);

  ranks.cxi.set_link(ranks.words[1].data(), StrictCxi::Link::up);
  ranks.sender().abandon(1);
  ranks.sender().signal(1, 0, 10);
  ranks.poll();
  EXPECT_EQ(ranks.words[1][0], 10U);
}

TEST(Transport, NicsAreRailAligned) {
  const auto choices = [](const std::vector<std::string>& nics, int ranks) {
    std::string chosen;
    for (int rank = 0; rank < ranks; ++rank) {
      chosen += rail_aligned_nic(nics, rank, ranks).substr(3);
    }
    return chosen;
  };
  EXPECT_EQ(choices({"cxi2", "cxi0", "cxi3", "cxi1", "cxi0"}, 4), "0123");
  EXPECT_EQ(choices({"cxi3", "cxi2", "cxi1", "cxi0"}, 8), "00112233");
  EXPECT_EQ(choices({"cxi10", "cxi9"}, 4), "991010");
  EXPECT_EQ(choices({"cxi0"}, 4), "0000");
  EXPECT_THAT(Ranks().sender().describe(), HasSubstr("cxi on cxi0"));
  EXPECT_THAT(Ranks({}, {.nic = "cxi1"}).sender().describe(), HasSubstr("cxi on cxi1"));
  EXPECT_THAT([] { Ranks({}, {.nic = "cxi7"}); },
              ThrowsMessage<InvalidArgument>(HasSubstr("it has: cxi0 cxi1")));
}

TEST(Transport, ConservativeSettingsAreOrderedToo) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    ASSERT_TRUE(Ranks({.seed = seed}, {.use_fences = true}).stream_is_ordered(seed)) << "seed " << seed;
    Ranks synchronous({.seed = seed}, {.synchronous_writes = true});
    ASSERT_TRUE(synchronous.stream_is_ordered(seed)) << "seed " << seed;
    ASSERT_LE(synchronous.cxi.most_in_flight(), 2U);
  }
}

TEST(Transport, HostAndDeviceRegionsRegisterAsWhatTheyAre) {
  EXPECT_THAT(Ranks().cxi.registrations(), testing::Each(std::nullopt));
  Ranks on_device({}, {}, 3);
  EXPECT_THAT(on_device.cxi.registrations(), ElementsAre(3, 3, 3));
  EXPECT_TRUE(on_device.stream_is_ordered(1));
}

TEST(Transport, CxiUsesOurDescriptorsOrThatIsSaid) {
  Ranks hybrid;
  EXPECT_TRUE(hybrid.stream_is_ordered(1));
  EXPECT_EQ(hybrid.cxi.ignored_descriptors(), 0U);
  EXPECT_THAT(hybrid.sender().fall_backs(), IsEmpty());

  Ranks old({.has_hybrid_descriptors = false});
  EXPECT_TRUE(old.stream_is_ordered(1));
  EXPECT_GT(old.cxi.ignored_descriptors(), 0U);
  EXPECT_THAT(old.sender().fall_backs(), ElementsAre(HasSubstr("no hybrid descriptor mode")));
}

TEST(Transport, TcpInThePlaceOfCxiIsSaidUnlessItWasChosen) {
  uint64_t word = 0;
  const auto fall_backs = [&](const char* provider) {
    Libfabric without_cxi = Libfabric::load();
    without_cxi.getinfo = [](uint32_t version, const char* node, const char* service, uint64_t flags,
                             const fi_info* hints, fi_info** out) {
      return hints->fabric_attr->prov_name == std::string("cxi")
                 ? -FI_ENODATA
                 : Libfabric::load().getinfo(version, node, service, flags, hints, out);
    };
    return open_transport_on(without_cxi, {.provider = provider, .is_single_host = true},
                             {reinterpret_cast<std::byte*>(&word), kWord, {}})
        ->fall_backs();
  };
  EXPECT_THAT(fall_backs(""), ElementsAre(HasSubstr("WHEELHOUSE_EP_PROVIDER")));
  EXPECT_THAT(fall_backs("tcp;ofi_rxm"), IsEmpty());
}

TEST(Transport, RanksAndRangesAreCheckedBeforeAnythingIsPosted) {
  Ranks ranks;
  EXPECT_THROW(ranks.write(-1, 1), InvalidArgument);
  EXPECT_THROW(ranks.write(3, 1), InvalidArgument);
  EXPECT_THROW(ranks.write(1, kWords - 1, 2), InvalidArgument);
  EXPECT_THROW(ranks.sender().write(1, 0, SIZE_MAX, 2), InvalidArgument);
  EXPECT_THROW(ranks.sender().signal(1, 4, 1), InvalidArgument);
  EXPECT_TRUE(ranks.sender().is_quiet(1));
}

// shm loses atomics that ask for delivery, and ofi_rxm never completes injected ones.
TEST(Transport, RealProvidersCompleteAndCountEverySignal) {
  for (const char* provider : {"shm", "tcp;ofi_rxm"}) {
    std::array<std::array<uint64_t, 2>, 2> words{};
    std::array<std::unique_ptr<Transport>, 2> ends;
    for (size_t end = 0; end < 2; ++end) {
      ends.at(end) = open_transport({.provider = provider, .is_single_host = true},
                                    {reinterpret_cast<std::byte*>(&words.at(end)), 2 * kWord, {}});
    }
    for (const auto& end : ends) {
      end->connect({ends[0]->address(), ends[1]->address()});
    }
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(20);
    uint64_t sent = 0;
    for (uint64_t step = 0; (step < 3000 || !ends[0]->is_quiet(1) || words[1][0] < sent) &&
                            std::chrono::steady_clock::now() < deadline;
         ++step) {
      if (step < 3000) {
        ends[0]->signal(1, 0, step);
        sent += step;
      }
      ends[0]->poll();
      ends.at(step % 3 == 0 ? 1 : 0)->poll();
    }
    EXPECT_TRUE(ends[0]->is_quiet(1)) << provider;
    EXPECT_EQ(words[1][0], sent) << provider;
  }
}

TEST(Transport, AProviderWithoutTheAtomicAddIsRefusedAtOnce) {
  EXPECT_THAT([] { Ranks({.has_atomic_sum = false}); },
              ThrowsMessage<Failure>(HasSubstr("no 64-bit atomic add on cxi")));
}

}  // namespace
}  // namespace wheelhouse::ep
