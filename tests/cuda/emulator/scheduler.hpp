#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <string>

#include "cuda/runtime.hpp"

namespace wheelhouse::ep::cuda::emulator {

constexpr int kPoison = 0xA5;

/// The bytes that all devices' kernels have moved: rows, their scales and weights, the ids that they write,
/// and signals. Polls and reads of the routing are left out.
struct Traffic {
  std::atomic<size_t> read = 0;
  std::atomic<size_t> written = 0;
};

struct Behaviour {
  uint64_t seed = 0;
  int multiprocessors = 3;
  /// On each device.
  int resident_blocks = 64;
  /// How long all threads may spin with nothing happening.
  std::chrono::milliseconds patience = std::chrono::seconds(60);
  /// As from 9.0 on.
  bool has_bulk_copies = true;
  Traffic* traffic = nullptr;
};

struct Launch {
  int device = 0;
  Grid grid;
  /// Runs once for each thread.
  std::function<void()> body;
  std::function<void()> on_finish;
};

/// Runs kernels on the calling thread, with a fiber for each of their threads. A seed chooses the order of
/// blocks, warps and lanes, and now and then starves a warp, a block or a device. It shows races at barriers
/// and signals, but not weak memory ordering.
class Scheduler {
 public:
  struct Hooks {
    /// The device's kernels have been dropped.
    std::function<void(int device, const std::string& cause)> fail;
    std::function<bool(const void*)> is_pinned;
  };

  Scheduler(Behaviour behaviour, Hooks hooks);
  ~Scheduler();

  void start(Launch launch);
  bool is_idle() const;
  /// Gives each warp a turn.
  void run_round();

  struct State;

 private:
  std::unique_ptr<State> state_;
};

}  // namespace wheelhouse::ep::cuda::emulator
