#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "core/free_list.hpp"
#include "core/operations.hpp"
#include "cpu/shared_memory.hpp"

namespace wheelhouse::ep {

/// Allocates results in a rank's shared memory, where peers can write rows to their final place. Freed pages
/// are kept for the next call: faulting them in again would cost more than filling them.
class ResultPool : public std::enable_shared_from_this<ResultPool> {
 public:
  ResultPool(std::shared_ptr<SharedMemory> memory, Extent extent);

  /// Uninitialised, aligned to a cache line, and never null. Any thread may let go of it.
  Block allocate(size_t size);
  /// Where peers find it; nothing if it is not in the pool, and so is private.
  std::optional<size_t> offset_of(const void* address) const;
  /// From now on, free pages go back to the system.
  void stop_keeping();

 private:
  std::optional<size_t> take(size_t size);
  void give_back(size_t offset, size_t size);

  std::shared_ptr<SharedMemory> memory_;
  Extent extent_;
  std::mutex mutex_;
  FreeList free_;
  bool is_keeping_ = true;
};

}  // namespace wheelhouse::ep
