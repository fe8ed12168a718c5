#include "cuda/shared_pool.hpp"

#include <algorithm>

namespace wheelhouse::ep::cuda {

SharedPool::SharedPool(const Mesh& mesh)
    : extent_(mesh.has_unmapped_pair() ? Extent{} : mesh.layout().shared_pool()),
      state_(std::make_shared<State>(mesh.region().block(), FreeList(extent_))) {}

Block SharedPool::allocate(size_t size, End end) const {
  size = round_up(std::max<size_t>(size, 1), kArrayAlignment);
  const std::scoped_lock lock(state_->mutex);
  const std::optional<size_t> offset =
      end == End::near ? state_->free.take_first(size) : state_->free.take_last(size);
  if (!offset) {
    return nullptr;
  }
  return {state_->region.get() + *offset, [state = state_, taken = Extent{*offset, size}](std::byte*) {
            const std::scoped_lock own_lock(state->mutex);
            state->free.give_back(taken);
          }};
}

size_t SharedPool::offset_of(const void* array) const {
  const size_t offset =
      reinterpret_cast<uintptr_t>(array) - reinterpret_cast<uintptr_t>(state_->region.get());
  return offset >= extent_.offset && offset < extent_.end() ? offset : 0;
}

}  // namespace wheelhouse::ep::cuda
