#pragma once

#include <mutex>

#include "core/free_list.hpp"
#include "cuda/mesh.hpp"

namespace wheelhouse::ep::cuda {

/// The part of a rank's NVL buffer that the rings leave. The group has it mapped, so rows that lie there are
/// written and read in place.
class SharedPool {
 public:
  /// Small arrays that are held for long go to the far end, where they split no gap that rows could use.
  enum class End { near, far };

  explicit SharedPool(const Mesh& mesh);

  /// The same on all ranks.
  bool exists() const { return extent_.size > 0; }
  /// Null if there is no room. The next call may use a block that any thread has let go of.
  Block allocate(size_t size, End end = End::near) const;
  /// Where in the region the array lies, or 0 if it is not in the pool.
  size_t offset_of(const void* array) const;

 private:
  /// Blocks may outlive the buffer.
  struct State {
    Block region;
    FreeList free;
    std::mutex mutex;
  };

  Extent extent_;
  std::shared_ptr<State> state_;
};

}  // namespace wheelhouse::ep::cuda
