#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <thread>
#include <vector>

#include "cuda/emulator/interconnect.hpp"
#include "cuda/emulator/scheduler.hpp"
#include "cuda/workbench.hpp"

namespace wheelhouse::ep::cuda::emulator {

/// A host with any number of emulated GPUs. Streams run on a thread of its own, so that launches return at
/// once. Memory is on the heap, poisoned, and of the exact size, where AddressSanitizer guards it.
class Machine {
 public:
  /// A kernel or, with no grid, something that is over at once.
  struct Work {
    std::optional<Grid> grid;
    std::function<void()> body;
  };

  struct Queue {
    int device = 0;
    std::deque<Work> work;
    bool is_running = false;
    std::optional<std::vector<Work>> captured;
  };

  explicit Machine(Behaviour behaviour);
  ~Machine();

  const Behaviour& behaviour() const { return behaviour_; }

  std::shared_ptr<Runtime> open_runtime(int device);
  std::unique_ptr<Workbench> open_workbench(int device);
  /// No other rank can map this device's memory.
  void isolate(int device);
  Interconnect& interconnect() { return interconnect_; }

  // These throw a Failure once the device has failed.

  Queue& create_stream(int device);
  void enqueue(Queue& stream, Work work);
  bool is_idle(const Queue& stream);
  /// For one stream, or for all of the device.
  void wait(int device, const Queue* stream = nullptr);

  Block allocate(int device, MemoryKind kind, size_t size);
  std::optional<MemoryKind> kind_of(const void* address);
  /// Null if the allocation's device is isolated.
  Block find(const std::byte* start);
  size_t live_allocations();

 private:
  struct Allocation {
    int device;
    MemoryKind kind;
    size_t size;
    std::weak_ptr<std::byte> block;
  };

  void run(const std::stop_token& stop);
  void start_work(Scheduler& scheduler, Queue& stream);
  void require_sound(int device) const;

  Behaviour behaviour_;
  Interconnect interconnect_;
  std::mutex memory_mutex_;
  std::map<const std::byte*, Allocation> allocations_;
  std::set<int> isolated_;

  std::mutex mutex_;
  std::condition_variable_any has_work_;
  std::condition_variable has_finished_;
  std::list<Queue> streams_;
  std::map<int, std::string> failures_;
  std::jthread thread_;
};

}  // namespace wheelhouse::ep::cuda::emulator
