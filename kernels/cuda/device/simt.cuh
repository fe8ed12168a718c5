#pragma once

#include <cuda_bf16.h>
#include <cuda_fp8.h>

#include <cstdint>
#include <cuda/atomic>
#include <type_traits>

// All that the kernels know of the GPU. The tests' emulator has a file of this name and these functions too.

#define EP_DEVICE __device__ __forceinline__
#define EP_UNROLL _Pragma("unroll")

namespace wheelhouse::ep::cuda::device {

/// Sixteen bytes.
using Vector = uint4;

EP_DEVICE int thread_index() { return threadIdx.x; }
EP_DEVICE int block_size() { return blockDim.x; }
EP_DEVICE int block_index() { return blockIdx.x; }
EP_DEVICE int block_count() { return gridDim.x; }

/// One for each type and block, and uninitialised.
template <typename Value>
EP_DEVICE Value& block_shared() {
  __shared__ Value value;
  return value;
}

// Every thread of the block, or lane of the warp, must call these. Only the first two order memory.

EP_DEVICE void sync_block() { __syncthreads(); }
EP_DEVICE void sync_warp() { __syncwarp(); }
EP_DEVICE uint32_t ballot(bool vote) { return __ballot_sync(~0U, vote); }
EP_DEVICE int shuffle(int value, int lane) { return __shfl_sync(~0U, value, lane); }
EP_DEVICE uint64_t shuffle(uint64_t value, int lane) { return __shfl_sync(~0U, value, lane); }

// Words that another GPU, the host or a NIC may be using.

EP_DEVICE auto system_word(const uint64_t* word) {
  return ::cuda::atomic_ref<uint64_t, ::cuda::thread_scope_system>(*const_cast<uint64_t*>(word));
}
EP_DEVICE uint64_t load_relaxed(const uint64_t* word) {
  return system_word(word).load(::cuda::memory_order_relaxed);
}
EP_DEVICE uint64_t load_acquire(const uint64_t* word) {
  return system_word(word).load(::cuda::memory_order_acquire);
}
EP_DEVICE void store_release(uint64_t* word, uint64_t value) {
  system_word(word).store(value, ::cuda::memory_order_release);
}
EP_DEVICE void fence_system() { __threadfence_system(); }

// Only for this GPU's own memory. They return the old value.

EP_DEVICE int32_t atomic_add(int32_t* word, int32_t amount) { return atomicAdd(word, amount); }
EP_DEVICE uint64_t atomic_add(uint64_t* word, uint64_t amount) {
  return atomicAdd(reinterpret_cast<unsigned long long*>(word), amount);
}
EP_DEVICE uint64_t compare_and_swap(uint64_t* word, uint64_t expected, uint64_t value) {
  return atomicCAS(reinterpret_cast<unsigned long long*>(word), expected, value);
}

// A row is used once, so it goes past the first-level cache.

EP_DEVICE Vector load_vector(const std::byte* address) {
  return __ldcg(reinterpret_cast<const Vector*>(address));
}
EP_DEVICE void store_vector(std::byte* address, Vector value) {
  __stcg(reinterpret_cast<Vector*>(address), value);
}

template <typename Value>
EP_DEVICE Value load_value(const Value* address) {
  return __ldcg(address);
}
template <typename Value>
EP_DEVICE void store_value(Value* address, std::type_identity_t<Value> value) {
  __stcg(address, value);
}

// Bulk copies between global memory and the block's `bulk_memory`, in multiples of 16 bytes. They run beside
// the thread that starts them, and before 9.0 there is no such memory.

#if __CUDA_ARCH__ >= 900
#define EP_BULK_PTX(...) asm volatile(__VA_ARGS__)
#else
#define EP_BULK_PTX(...)
#endif

EP_DEVICE std::byte* bulk_memory() {
  extern __shared__ __align__(128) std::byte memory[];
  return memory;
}
EP_DEVICE int bulk_bytes() {
  int bytes = 0;
  EP_BULK_PTX("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
  return bytes;
}
EP_DEVICE uint32_t shared_address(const void* pointer) { return __cvta_generic_to_shared(pointer); }
/// Orders the thread's ordinary accesses, and those that it has acquired, with its bulk copies.
EP_DEVICE void fence_bulk() { EP_BULK_PTX("fence.proxy.async;" :: : "memory"); }

/// Makes a word of shared memory a barrier, which counts one load at a time.
EP_DEVICE void bulk_prepare(uint64_t* barrier) {
  EP_BULK_PTX("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared_address(barrier)) : "memory");
}
EP_DEVICE void bulk_load(std::byte* to, const std::byte* from, int bytes, uint64_t* barrier) {
  fence_bulk();
  EP_BULK_PTX("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)),
              "r"(bytes) : "memory");
  EP_BULK_PTX("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                  shared_address(to)),
              "l"(__cvta_generic_to_global(from)), "r"(bytes), "r"(shared_address(barrier)) : "memory");
}
/// Any thread may wait. `is_odd` says how many loads the barrier had counted before this one.
EP_DEVICE void bulk_await_load(uint64_t* barrier, bool is_odd) {
  int has_landed = 1;
  do {
    EP_BULK_PTX("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                : "=r"(has_landed) : "r"(shared_address(barrier)), "r"(int{is_odd}) : "memory");
  } while (has_landed == 0);
}
EP_DEVICE void bulk_store(std::byte* to, const std::byte* from, int bytes) {
  EP_BULK_PTX(
      "cp.async.bulk.global.shared::cta.bulk_group [%0], [%1], %2;" ::"l"(__cvta_generic_to_global(to)),
      "r"(shared_address(from)), "r"(bytes) : "memory");
}
/// Makes a batch of the thread's stores since the last one.
EP_DEVICE void bulk_commit() { EP_BULK_PTX("cp.async.bulk.commit_group;" :: : "memory"); }
/// Until all batches but the last kLeft have read their shared memory.
template <int kLeft>
EP_DEVICE void bulk_await_reads() {
  EP_BULK_PTX("cp.async.bulk.wait_group.read %0;" ::"n"(kLeft) : "memory");
}
/// Until all batches are written, and count as the thread's own stores.
EP_DEVICE void bulk_await_stores() {
  EP_BULK_PTX("cp.async.bulk.wait_group 0;" :: : "memory");
  fence_bulk();
}

/// Belongs in every spin.
EP_DEVICE void relax() { __nanosleep(40); }
EP_DEVICE uint64_t nanoseconds() {
  uint64_t now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  return now;
}
EP_DEVICE void stop_device() { __trap(); }

EP_DEVICE int count_bits(uint32_t bits) { return __popc(bits); }
EP_DEVICE int lowest_bit(uint32_t bits) { return __ffs(bits) - 1; }
EP_DEVICE float as_float(uint32_t bits) { return __uint_as_float(bits); }
EP_DEVICE uint32_t as_bits(float value) { return __float_as_uint(value); }

// To nearest even, with the first value in the low bits. e4m3 saturates.

EP_DEVICE uint32_t to_bf16_pair(float first, float second) {
  const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, second);
  return pair.x | uint32_t{pair.y} << 16;
}
EP_DEVICE uint32_t to_e4m3_pair(float first, float second) {
  return __nv_cvt_float2_to_fp8x2({first, second}, __NV_SATFINITE, __NV_E4M3);
}

}  // namespace wheelhouse::ep::cuda::device
