#include "cpu/result_pool.hpp"

#include <algorithm>
#include <new>

namespace wheelhouse::ep {
namespace {

constexpr size_t kUnit = 4096;

}  // namespace

ResultPool::ResultPool(std::shared_ptr<SharedMemory> memory, Extent extent)
    : memory_(std::move(memory)), extent_(extent), free_(extent) {}

Block ResultPool::allocate(size_t size) {
  size = round_up(std::max<size_t>(size, 1), kUnit);
  if (const std::optional<size_t> offset = take(size)) {
    return {memory_->data() + *offset,
            [pool = shared_from_this(), start = *offset, size](std::byte*) { pool->give_back(start, size); }};
  }
  constexpr std::align_val_t alignment{kCacheLine};
  return {static_cast<std::byte*>(operator new(size, alignment)),
          [](std::byte* data) { operator delete(data, alignment); }};
}

std::optional<size_t> ResultPool::offset_of(const void* address) const {
  const size_t offset = reinterpret_cast<uintptr_t>(address) - reinterpret_cast<uintptr_t>(memory_->data());
  return offset >= extent_.offset && offset < extent_.end() ? std::optional(offset) : std::nullopt;
}

std::optional<size_t> ResultPool::take(size_t size) {
  const std::scoped_lock lock(mutex_);
  return free_.take_first(size);
}

void ResultPool::give_back(size_t offset, size_t size) {
  const std::scoped_lock lock(mutex_);
  if (!is_keeping_) {
    memory_->release(offset, size);
  }
  free_.give_back({offset, size});
}

void ResultPool::stop_keeping() {
  const std::scoped_lock lock(mutex_);
  is_keeping_ = false;
  for (const auto& [offset, size] : free_.gaps()) {
    memory_->release(offset, size);
  }
}

}  // namespace wheelhouse::ep
