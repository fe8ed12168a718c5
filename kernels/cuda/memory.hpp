#pragma once

#include <cstring>
#include <vector>

#include "cuda/runtime.hpp"
#include "fabric/transport.hpp"

namespace wheelhouse::ep::cuda {

/// An allocation that knows its kind, and so the routine that clears it.
class Memory {
 public:
  Memory() = default;
  Memory(Runtime& runtime, MemoryKind kind, size_t size)
      : runtime_(&runtime), kind_(kind), block_(runtime.allocate(kind, size)) {}

  static Memory zeroed(Runtime& runtime, MemoryKind kind, size_t size) {
    Memory memory(runtime, kind, size);
    memory.clear({0, size});
    return memory;
  }

  /// CUDA does not promise that pinned memory begins at a page.
  static Memory pinned_pages(Runtime& runtime, size_t size) {
    Memory memory(runtime, MemoryKind::pinned, whole_pages(size) + page_size());
    const auto start = reinterpret_cast<uintptr_t>(memory.as());
    memory.block_ = Block(memory.block_, memory.as() + (whole_pages(start) - start));
    return memory;
  }

  template <typename Value>
  static Memory on_device(Runtime& runtime, const std::vector<Value>& values) {
    Memory memory(runtime, MemoryKind::device, values.size() * sizeof(Value));
    runtime.upload(memory.as(), values.data(), values.size() * sizeof(Value));
    return memory;
  }

  void clear(Extent extent) const {
    if (kind_ == MemoryKind::device) {
      runtime_->clear(as() + extent.offset, extent.size);
    } else {
      std::memset(as() + extent.offset, 0, extent.size);
    }
  }

  MemoryKind kind() const { return kind_; }
  const Block& block() const { return block_; }
  template <typename Value = std::byte>
  Value* as() const {
    return reinterpret_cast<Value*>(block_.get());
  }

 private:
  Runtime* runtime_ = nullptr;
  MemoryKind kind_ = MemoryKind::device;
  Block block_;
};

}  // namespace wheelhouse::ep::cuda
