#pragma once

#include <atomic>
#include <bit>
#include <cstring>

#include "cuda/emulator/threads.hpp"

#if __has_include(<cuda_fp8.h>)
#include <cuda_bf16.h>
#include <cuda_fp8.h>
#else
#include "kernels/reference.hpp"
#endif

// Stands in for kernels/cuda/device/simt.cuh, by coming first on the include path.

#define EP_DEVICE inline
#define EP_UNROLL

namespace wheelhouse::ep::cuda::device {

using emulator::Site;

struct alignas(16) Vector {
  uint32_t x, y, z, w;
};

using emulator::block_count;
using emulator::block_index;
using emulator::block_size;
using emulator::nanoseconds;
using emulator::relax;
using emulator::stop_device;
using emulator::thread_index;

template <typename Value>
Value& block_shared() {
  static const char key = 0;
  return *static_cast<Value*>(emulator::shared_memory(&key, sizeof(Value)));
}

inline void sync_block(Site site = Site::current()) { emulator::meet_block(site); }
inline void sync_warp(Site site = Site::current()) { emulator::meet_warp(0, site); }
inline uint32_t ballot(bool vote, Site site = Site::current()) {
  return emulator::meet_warp(vote ? 1 : 0, site).votes;
}
inline uint64_t shuffle(uint64_t value, int lane, Site site = Site::current()) {
  return emulator::meet_warp(value, site).values.at(lane);
}
inline int shuffle(int value, int lane, Site site = Site::current()) {
  return static_cast<int>(shuffle(static_cast<uint64_t>(value), lane, site));
}

inline uint64_t load_acquire(const uint64_t* word) {
  emulator::maybe_yield();
  return std::atomic_ref(*const_cast<uint64_t*>(word)).load(std::memory_order_acquire);
}
inline uint64_t load_relaxed(const uint64_t* word) { return load_acquire(word); }
inline void store_release(uint64_t* word, uint64_t value) {  // NOLINT(readability-non-const-parameter)
  std::atomic_ref(*word).store(value, std::memory_order_release);
  emulator::count_written(sizeof(value));
  emulator::note_progress();
  emulator::maybe_yield();
}
inline void fence_system() {}

// All fibers share one thread, so these need no lock.
template <typename Word>
Word atomic_add(Word* word, std::type_identity_t<Word> amount) {
  emulator::before_atomic(word);
  return (*word += amount) - amount;
}
inline uint64_t compare_and_swap(uint64_t* word, uint64_t expected, uint64_t value) {
  emulator::before_atomic(word);
  const uint64_t old = *word;
  *word = old == expected ? value : old;
  return old;
}

template <typename Value>
Value load_value(const Value* address) {
  emulator::count_read(sizeof(Value));
  return *address;
}
template <typename Value>
void store_value(Value* address, std::type_identity_t<Value> value) {
  emulator::count_written(sizeof(Value));
  *address = value;
}
inline Vector load_vector(const std::byte* address) {
  return load_value(reinterpret_cast<const Vector*>(address));
}
inline void store_vector(std::byte* address, Vector value) {
  store_value(reinterpret_cast<Vector*>(address), value);
}

inline std::byte* bulk_memory() { return emulator::bulk_engine().memory(); }
inline int bulk_bytes() { return emulator::bulk_engine().bytes(); }
inline void bulk_prepare(const uint64_t* barrier) { emulator::bulk_engine().prepare(barrier); }
inline void bulk_load(std::byte* to, const std::byte* from, int bytes, const uint64_t* barrier) {
  emulator::count_read(bytes);
  emulator::bulk_engine().load(to, from, bytes, barrier);
}
inline void bulk_await_load(const uint64_t* barrier, bool is_odd, Site site = Site::current()) {
  while (!emulator::bulk_engine().try_await_load(barrier, is_odd)) {
    relax(site);
  }
}
inline void bulk_store(std::byte* to, const std::byte* from, int bytes) {
  emulator::count_written(bytes);
  emulator::bulk_engine().store(thread_index(), to, from, bytes);
}
inline void bulk_commit() { emulator::bulk_engine().commit(thread_index()); }
template <int kLeft>
void bulk_await_reads() {
  emulator::bulk_engine().await_reads(thread_index(), kLeft);
}
inline void bulk_await_stores() {
  emulator::maybe_yield();
  emulator::bulk_engine().await_stores(thread_index());
}

inline int count_bits(uint32_t bits) { return std::popcount(bits); }
inline int lowest_bit(uint32_t bits) { return std::countr_zero(bits); }
inline float as_float(uint32_t bits) { return std::bit_cast<float>(bits); }
inline uint32_t as_bits(float value) { return std::bit_cast<uint32_t>(value); }

// NVIDIA's own casts, which run on the host too, if there is a toolkit.
#if __has_include(<cuda_fp8.h>)
inline uint32_t to_bf16_pair(float first, float second) {
  return __bfloat16_as_ushort(__float2bfloat16_rn(first)) |
         uint32_t{__bfloat16_as_ushort(__float2bfloat16_rn(second))} << 16;
}
inline uint32_t to_e4m3_pair(float first, float second) {
  return __nv_cvt_float2_to_fp8x2({first, second}, __NV_SATFINITE, __NV_E4M3);
}
#else
inline uint32_t to_bf16_pair(float first, float second) {
  return reference::to_bf16(first) | uint32_t{reference::to_bf16(second)} << 16;
}
inline uint32_t to_e4m3_pair(float first, float second) {
  return reference::to_e4m3(first) | uint32_t{reference::to_e4m3(second)} << 8;
}
#endif

}  // namespace wheelhouse::ep::cuda::device
