#include "cuda/emulator/machine.hpp"

#include <algorithm>
#include <cstring>

#include "core/error.hpp"
#include "cuda/exported_memory.hpp"

namespace wheelhouse::ep::cuda::emulator {

Machine::Machine(Behaviour behaviour)
    : behaviour_(behaviour), thread_([this](const std::stop_token& stop) { run(stop); }) {}

// What was set aside must not outlive the machine whose memory it is.
Machine::~Machine() { free_memory_set_aside(); }

void Machine::isolate(int device) {
  const std::scoped_lock lock(memory_mutex_);
  isolated_.insert(device);
}

void Machine::require_sound(int device) const {
  if (const auto failure = failures_.find(device); failure != failures_.end()) {
    throw Failure("emulator: ", failure->second);
  }
}

Machine::Queue& Machine::create_stream(int device) {
  const std::scoped_lock lock(mutex_);
  return streams_.emplace_back(Queue{device});
}

void Machine::enqueue(Queue& stream, Work work) {
  const std::scoped_lock lock(mutex_);
  require_sound(stream.device);
  if (work.grid && (work.grid->blocks < 1 || work.grid->warps < 1 || work.grid->warps > kMostWarpsPerBlock)) {
    throw Failure("emulator: a launch of ", work.grid->blocks, " blocks of ", work.grid->warps, " warps");
  }
  stream.captured ? stream.captured->push_back(std::move(work)) : stream.work.push_back(std::move(work));
  has_work_.notify_one();
}

bool Machine::is_idle(const Queue& stream) {
  const std::scoped_lock lock(mutex_);
  require_sound(stream.device);
  if (stream.captured) {
    throw Failure("emulator: a stream cannot be queried while it is being captured");
  }
  return stream.work.empty();
}

void Machine::wait(int device, const Queue* stream) {
  std::unique_lock lock(mutex_);
  has_finished_.wait(lock, [&] {
    return failures_.contains(device) || std::ranges::all_of(streams_, [&](const Queue& each) {
             return each.work.empty() || (stream != nullptr ? &each != stream : each.device != device);
           });
  });
  require_sound(device);
}

void Machine::start_work(Scheduler& scheduler, Queue& stream) {
  while (!stream.is_running && !stream.work.empty() && !stream.work.front().grid) {
    stream.work.front().body();
    stream.work.pop_front();
    has_finished_.notify_all();
  }
  if (!stream.is_running && !stream.work.empty()) {
    stream.is_running = true;
    scheduler.start({stream.device, *stream.work.front().grid, stream.work.front().body, [this, &stream] {
                       const std::scoped_lock lock(mutex_);
                       stream.is_running = false;
                       stream.work.pop_front();
                       if (stream.work.empty()) {
                         has_finished_.notify_all();
                       }
                     }});
  }
}

void Machine::run(const std::stop_token& stop) {
  const auto fail = [&](int device, const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    failures_.emplace(device, cause);
    for (Queue& stream : streams_) {
      if (stream.device == device) {
        stream.work.clear();
      }
    }
    has_finished_.notify_all();
  };
  Scheduler scheduler(behaviour_,
                      {fail, [&](const void* address) { return kind_of(address) == MemoryKind::pinned; }});
  while (!stop.stop_requested()) {
    {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, stop, [&] {
        return std::ranges::any_of(streams_, [](const Queue& each) { return !each.work.empty(); });
      });
      for (Queue& stream : streams_) {
        start_work(scheduler, stream);
      }
    }
    if (!scheduler.is_idle()) {
      scheduler.run_round();
    }
  }
}

Block Machine::allocate(int device, MemoryKind kind, size_t size) {
  constexpr std::align_val_t alignment{256};
  const size_t bytes = std::max<size_t>(size, 1);
  Block block(static_cast<std::byte*>(operator new(bytes, alignment)), [this](std::byte* start) {
    const std::scoped_lock lock(memory_mutex_);
    allocations_.erase(start);
    operator delete(start, alignment);
  });
  // Frameworks ask for gigabytes, of which tests touch little.
  std::memset(block.get(), kPoison, std::min<size_t>(bytes, 64 << 20));
  const std::scoped_lock lock(memory_mutex_);
  allocations_[block.get()] = {device, kind, bytes, block};
  return block;
}

std::optional<MemoryKind> Machine::kind_of(const void* address) {
  const auto* byte = static_cast<const std::byte*>(address);
  const std::scoped_lock lock(memory_mutex_);
  const auto after = allocations_.upper_bound(byte);
  if (after == allocations_.begin()) {
    return std::nullopt;
  }
  const auto& [start, allocation] = *std::prev(after);
  return std::less()(byte, start + allocation.size) ? std::optional(allocation.kind) : std::nullopt;
}

Block Machine::find(const std::byte* start) {
  const std::scoped_lock lock(memory_mutex_);
  const Allocation& allocation = allocations_.at(start);
  return isolated_.contains(allocation.device) ? nullptr : allocation.block.lock();
}

size_t Machine::live_allocations() {
  const std::scoped_lock lock(memory_mutex_);
  return allocations_.size();
}

}  // namespace wheelhouse::ep::cuda::emulator
