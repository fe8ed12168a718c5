#pragma once

#include "cuda/shared_pool.hpp"

namespace wheelhouse::ep::cuda {

/// Where the rows of a `zero_copy` combine lie, so that the group reads them in place and the network sends
/// them from there. They never move, as a graph keeps their addresses. There are two, so that one can be
/// filled while the other's hook is due.
class CombineBuffers {
 public:
  CombineBuffers(const Mesh& mesh, const SharedPool& pool) : mesh_(mesh), pool_(pool) {}

  /// Null if there is no such place, and the rows have to be copied.
  Block next(const LowLatencyShape& shape);
  /// Where in the region `values` lies, or 0 if it is neither buffer.
  size_t offset_of(const Bf16* values) const;
  /// From a combine's sending half to its receiving half; else null.
  void set_in_use(const Bf16* values) { in_use_ = reinterpret_cast<const std::byte*>(values); }

 private:
  const Mesh& mesh_;
  const SharedPool& pool_;
  std::array<Block, 2> buffers_;
  const std::byte* in_use_ = nullptr;
};

}  // namespace wheelhouse::ep::cuda
