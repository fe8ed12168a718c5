#include "cuda/emulator/scheduler.hpp"

#include <algorithm>
#include <list>
#include <map>
#include <numeric>
#include <optional>
#include <random>
#include <set>
#include <thread>
#include <utility>

#include "core/error.hpp"
#include "cuda/emulator/fiber.hpp"
#include "cuda/emulator/threads.hpp"

namespace wheelhouse::ep::cuda::emulator {
namespace {

using Clock = std::chrono::steady_clock;

struct ThreadBlock;

/// Its lanes' states are sets of bits. A lane in none of them waits at a barrier.
struct Warp {
  ThreadBlock* block = nullptr;
  int index = 0;
  std::array<std::unique_ptr<Fiber>, kWarp> fibers;
  /// Where each lane last stopped.
  std::array<Site, kWarp> sites;
  uint32_t ready = ~0U;
  uint32_t dozing = 0;
  uint32_t finished = 0;
  uint32_t meeting = 0;
  /// Used in turn, as a lane may reach the next meeting before another has read this one.
  std::array<Exchange, 2> exchanges;
  size_t meetings = 0;
};

struct Running {
  Launch launch;
  std::vector<int> unstarted_blocks;
  int unfinished_blocks = 0;
};

struct ThreadBlock {
  Running* kernel = nullptr;
  int index = 0;
  std::vector<Warp> warps;
  int at_barrier = 0;
  std::map<const void*, std::vector<uint8_t>> shared;
  /// Made when the kernel first asks for it.
  std::optional<BulkEngine> bulk;

  int device() const { return kernel->launch.device; }
  bool all_warps(const std::function<bool(const Warp&)>& test) const {
    return std::ranges::all_of(warps, test);
  }

  std::string describe() const {
    std::map<std::string, int> places;
    for (const Warp& warp : warps) {
      for (int lane = 0; lane < kWarp; ++lane) {
        const std::string_view file = warp.sites.at(lane).file_name();
        ++places[(warp.finished >> lane & 1) != 0
                     ? "have finished"
                     : text("wait at ", file.substr(file.rfind('/') + 1), ":", warp.sites.at(lane).line())];
      }
    }
    std::string words = text("\n  device ", device(), ", block ", index, ":");
    for (const auto& [place, count] : places) {
      words += text(" ", count, " threads ", place, ";");
    }
    return words;
  }
};

struct Starvation {
  /// A warp or a block. If null, `device` starves.
  const void* victim = nullptr;
  int device = -1;
  int rounds = 0;

  bool holds(const Warp& warp) const {
    return rounds > 0 &&
           (victim == &warp || victim == warp.block || (victim == nullptr && device == warp.block->device()));
  }
};

}  // namespace

struct Scheduler::State {
  Behaviour behaviour;
  Hooks hooks;
  std::minstd_rand random{static_cast<uint32_t>(behaviour.seed + 1)};
  std::list<Running> kernels;
  std::list<ThreadBlock> blocks;
  std::map<int, int> resident;
  std::vector<std::unique_ptr<Fiber>> spare_fibers;
  Starvation starvation;
  std::map<int, std::string> failures;

  Warp* warp = nullptr;
  int lane = 0;

  bool has_progressed = false;
  Clock::duration clock{1};
  Clock::duration clock_at_progress{};
  Clock::time_point last_stall;

  bool chance(unsigned one_in) { return (random() >> 8) % one_in == 0; }
  void yield() const { warp->fibers.at(lane)->yield(); }

  void start_blocks();
  void step(Warp& chosen);
  void retire_blocks();
  void stall();
  void drop_failed_devices();
};

namespace {

thread_local Scheduler::State* current = nullptr;

}  // namespace

void Scheduler::State::start_blocks() {
  for (Running& kernel : kernels) {
    for (int& count = resident[kernel.launch.device];
         !kernel.unstarted_blocks.empty() && count < behaviour.resident_blocks; ++count) {
      ThreadBlock& block = blocks.emplace_back(&kernel, kernel.unstarted_blocks.back(),
                                               std::vector<Warp>(kernel.launch.grid.warps));
      kernel.unstarted_blocks.pop_back();
      for (int index = 0; Warp& each : block.warps) {
        each.block = &block;
        each.index = index++;
        for (std::unique_ptr<Fiber>& fiber : each.fibers) {
          if (spare_fibers.empty()) {
            spare_fibers.push_back(std::make_unique<Fiber>());
          }
          fiber = std::move(spare_fibers.back());
          spare_fibers.pop_back();
          fiber->assign(kernel.launch.body);
        }
      }
    }
  }
}

void Scheduler::State::step(Warp& chosen) {
  warp = &chosen;
  const auto order = static_cast<int>((random() >> 8) % kWarp);
  for (int turn = 0; turn < kWarp && failures.empty(); ++turn) {
    lane = turn ^ order;
    if (const uint32_t bit = 1U << lane; (chosen.ready & bit) != 0) {
      Fiber& fiber = *chosen.fibers.at(lane);
      fiber.resume();
      if (fiber.is_finished()) {
        chosen.ready &= ~bit;
        chosen.finished |= bit;
      }
    }
  }
}

void Scheduler::State::retire_blocks() {
  blocks.remove_if([&](ThreadBlock& block) {
    if (!block.all_warps([](const Warp& each) { return (each.ready | each.dozing) == 0; })) {
      return false;
    }
    if (!block.all_warps([](const Warp& each) { return each.finished == ~0U; })) {
      failures.emplace(block.device(), "deadlock at a barrier" + block.describe());
      return false;
    }
    if (block.bulk && !block.bulk->is_idle()) {
      failures.emplace(block.device(), "a block has ended before its bulk copies");
      return false;
    }
    for (Warp& each : block.warps) {
      std::ranges::move(each.fibers, std::back_inserter(spare_fibers));
    }
    --resident[block.device()];
    --block.kernel->unfinished_blocks;
    has_progressed = true;
    return true;
  });
  kernels.remove_if([](const Running& kernel) {
    if (kernel.unfinished_blocks == 0) {
      kernel.launch.on_finish();
    }
    return kernel.unfinished_blocks == 0;
  });
}

/// Every thread waits, so it is the turn of the hosts and the network.
void Scheduler::State::stall() {
  if (std::exchange(has_progressed, false)) {
    clock_at_progress = clock;
    return;
  }
  std::this_thread::sleep_for(std::chrono::microseconds(100));
  const auto now = Clock::now();
  clock += std::min<Clock::duration>(now - std::exchange(last_stall, now), std::chrono::milliseconds(2));
  if (clock - clock_at_progress > behaviour.patience) {
    std::string report = "deadlock: all threads spin";
    for (const ThreadBlock& block : blocks) {
      report += block.describe();
    }
    for (const Running& kernel : kernels) {
      failures.emplace(kernel.launch.device, report);
    }
  }
}

void Scheduler::State::drop_failed_devices() {
  for (const auto& [failed, cause] : std::exchange(failures, {})) {
    blocks.remove_if([device = failed](const ThreadBlock& block) { return block.device() == device; });
    kernels.remove_if([device = failed](const Running& kernel) { return kernel.launch.device == device; });
    resident.erase(failed);
    hooks.fail(failed, cause);
  }
}

Scheduler::Scheduler(Behaviour behaviour, Hooks hooks)
    : state_(std::make_unique<State>(behaviour, std::move(hooks))) {}

Scheduler::~Scheduler() = default;

void Scheduler::start(Launch launch) {
  std::vector<int> blocks(launch.grid.blocks);
  std::iota(blocks.begin(), blocks.end(), 0);
  std::ranges::shuffle(blocks, state_->random);
  state_->kernels.emplace_back(std::move(launch), blocks, static_cast<int>(blocks.size()));
}

bool Scheduler::is_idle() const { return state_->kernels.empty(); }

void Scheduler::run_round() {
  State& state = *(current = state_.get());
  state.start_blocks();
  std::vector<Warp*> warps;
  for (ThreadBlock& block : state.blocks) {
    std::ranges::transform(block.warps, std::back_inserter(warps), [](Warp& warp) { return &warp; });
  }
  std::ranges::shuffle(warps, state.random);
  if (--state.starvation.rounds <= 0 && !warps.empty() && state.chance(4)) {
    const std::array<const void*, 3> victims{warps[0], warps[0]->block, nullptr};
    state.starvation = {victims.at(state.random() % 3), warps[0]->block->device(),
                        static_cast<int>(state.random() % 24)};
  }

  bool is_anyone_ready = false;
  for (Warp* warp : warps) {
    is_anyone_ready = is_anyone_ready || warp->ready != 0;
    for (auto steps = state.random() % 32; steps > 0 && warp->ready != 0 && !state.starvation.holds(*warp);
         --steps) {
      state.step(*warp);
    }
  }
  if (!is_anyone_ready) {
    state.stall();
  }
  // Spinning threads mostly look again only when nothing else can run, which saves time.
  for (Warp* warp : warps) {
    if (!is_anyone_ready || state.chance(16)) {
      warp->ready |= std::exchange(warp->dozing, 0);
    }
  }
  state.retire_blocks();
  state.drop_failed_devices();
}

int thread_index() { return current->warp->index * kWarp + current->lane; }
int block_size() { return current->warp->block->kernel->launch.grid.warps * kWarp; }
int block_index() { return current->warp->block->index; }
int block_count() { return current->warp->block->kernel->launch.grid.blocks; }

void* shared_memory(const void* key, size_t size) {
  return current->warp->block->shared.try_emplace(key, size, kPoison).first->second.data();
}

BulkEngine& bulk_engine() {
  ThreadBlock& block = *current->warp->block;
  if (!block.bulk) {
    block.bulk.emplace(current->behaviour.has_bulk_copies ? block.warps.size() * kBulkBytesPerWarp : 0);
  }
  return *block.bulk;
}

void count_read(size_t bytes) {
  if (Traffic* traffic = current->behaviour.traffic) {
    traffic->read += bytes;
  }
}

void count_written(size_t bytes) {
  if (Traffic* traffic = current->behaviour.traffic) {
    traffic->written += bytes;
  }
}

void meet_block(const Site& site) {
  Warp& warp = *current->warp;
  warp.sites.at(current->lane) = site;
  warp.ready &= ~(1U << current->lane);
  if (++warp.block->at_barrier == block_size()) {
    warp.block->at_barrier = 0;
    for (Warp& each : warp.block->warps) {
      each.ready = ~0U;
    }
  }
  current->yield();
}

const Exchange& meet_warp(uint64_t value, const Site& site) {
  Warp& warp = *current->warp;
  const uint32_t bit = 1U << current->lane;
  Exchange& exchange = warp.exchanges.at(warp.meetings % 2);
  // Lanes that meet at different lines never release each other.
  const bool is_first = warp.meeting == 0;
  const bool fits = is_first || warp.sites.at(std::countr_zero(warp.meeting)).line() == site.line();
  exchange.values.at(current->lane) = value;
  exchange.votes = (is_first ? 0 : exchange.votes) | (value != 0 ? bit : 0);
  warp.sites.at(current->lane) = site;
  warp.ready &= ~bit;
  warp.meeting |= fits ? bit : 0;
  if (warp.meeting == ~0U) {
    warp.ready = std::exchange(warp.meeting, 0);
    ++warp.meetings;
  }
  current->yield();
  return exchange;
}

void maybe_yield() {
  if (current->chance(4)) {
    current->yield();
  }
}

void before_atomic(const void* word) {
  if (current->hooks.is_pinned(word)) {
    current->failures.emplace(current->warp->block->device(),
                              "an atomic on pinned memory, which PCIe may not have");
  }
  maybe_yield();
}

void note_progress() { current->has_progressed = true; }

void relax(Site site) {
  Warp& warp = *current->warp;
  warp.sites.at(current->lane) = site;
  warp.ready &= ~(1U << current->lane);
  warp.dozing |= 1U << current->lane;
  current->yield();
}

uint64_t nanoseconds() { return std::chrono::nanoseconds(current->clock).count(); }

void stop_device() {
  current->failures.emplace(current->warp->block->device(), "a kernel has trapped");
  current->yield();
}

}  // namespace wheelhouse::ep::cuda::emulator
