#include "cuda/emulator/bulk_engine.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

#include "cuda/emulator/scheduler.hpp"

namespace wheelhouse::ep::cuda::emulator {

BulkEngine::BulkEngine(size_t shared_bytes) : memory_(shared_bytes, std::byte{kPoison}) {}

void BulkEngine::require_valid(const std::byte* shared, const std::byte* global, int bytes) const {
  const size_t offset = reinterpret_cast<uintptr_t>(shared) - reinterpret_cast<uintptr_t>(memory_.data());
  if (bytes < 1 || offset > memory_.size() || offset + bytes > memory_.size()) {
    throw std::logic_error("a bulk copy beyond the block's shared memory");
  }
  if ((offset | reinterpret_cast<uintptr_t>(global) | bytes) % 16 != 0) {
    throw std::logic_error("a bulk copy that is not in multiples of 16 bytes");
  }
}

void BulkEngine::prepare(const uint64_t* barrier) { barriers_[barrier] = {}; }

void BulkEngine::load(std::byte* to, const std::byte* from, int bytes, const uint64_t* barrier) {
  require_valid(to, from, bytes);
  if (!barriers_.contains(barrier) || barriers_[barrier].load.bytes > 0) {
    throw std::logic_error("a bulk load on a barrier that is busy, or was never prepared");
  }
  std::memset(to, kPoison, bytes);
  barriers_[barrier].load = {to, from, static_cast<size_t>(bytes)};
}

bool BulkEngine::try_await_load(const uint64_t* barrier, bool is_odd) {
  Barrier& state = barriers_.at(barrier);
  if (state.is_odd == is_odd && state.load.bytes > 0) {
    std::memcpy(state.load.to, state.load.from, state.load.bytes);
    state = {!is_odd, {}};
  }
  return state.is_odd != is_odd;
}

void BulkEngine::store(int thread, std::byte* to, const std::byte* from, int bytes) {
  require_valid(from, to, bytes);
  Stores& stores = stores_[thread];
  stores.pending.push_back({{to, from, static_cast<size_t>(bytes)}, stores.batches, {}});
}

void BulkEngine::commit(int thread) { ++stores_[thread].batches; }

void BulkEngine::await_reads(int thread, int batches_left) {
  Stores& stores = stores_[thread];
  for (Store& store : stores.pending) {
    if (store.data.empty() && store.batch < stores.batches - batches_left) {
      store.data.assign(store.copy.from, store.copy.from + store.copy.bytes);
    }
  }
}

void BulkEngine::await_stores(int thread) {
  await_reads(thread, 0);
  for (auto& pending = stores_[thread].pending; !pending.empty() && !pending.front().data.empty();
       pending.pop_front()) {
    std::memcpy(pending.front().copy.to, pending.front().data.data(), pending.front().data.size());
  }
}

bool BulkEngine::is_idle() const {
  return std::ranges::all_of(barriers_, [](const auto& each) { return each.second.load.bytes == 0; }) &&
         std::ranges::all_of(stores_, [](const auto& each) { return each.second.pending.empty(); });
}

}  // namespace wheelhouse::ep::cuda::emulator
