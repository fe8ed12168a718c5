#pragma once

#include <array>
#include <cstdint>
#include <source_location>

#include "cuda/emulator/bulk_engine.hpp"
#include "cuda/kernels.hpp"

// What an emulated thread can ask of the scheduler.

namespace wheelhouse::ep::cuda::emulator {

using Site = std::source_location;

/// What the lanes brought to a warp's meeting.
struct Exchange {
  std::array<uint64_t, kWarp> values{};
  /// The lanes whose value is not 0.
  uint32_t votes = 0;
};

int thread_index();
int block_size();
int block_index();
int block_count();
/// Poisoned at first.
void* shared_memory(const void* key, size_t size);
BulkEngine& bulk_engine();
void count_read(size_t bytes);
void count_written(size_t bytes);

void meet_block(const Site& site);
/// Valid until this lane's next meeting.
const Exchange& meet_warp(uint64_t value, const Site& site);

void maybe_yield();
void before_atomic(const void* word);
void note_progress();
void relax(Site site = Site::current());
/// It runs only while every thread waits, so that a slow machine makes no deadline pass.
uint64_t nanoseconds();
void stop_device();

/// One thread's part of one of the library's kernels.
void run_kernel(const Kernel& kernel);

}  // namespace wheelhouse::ep::cuda::emulator
