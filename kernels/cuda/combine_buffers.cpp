#include "cuda/combine_buffers.hpp"

#include "core/calls.hpp"

namespace wheelhouse::ep::cuda {

Block CombineBuffers::next(const LowLatencyShape& shape) {
  const Layout& layout = mesh_.layout();
  // It refuses a shape that is too large for the mailboxes, and so for these buffers.
  low_latency_combine_call(layout, {shape});
  // A rank that we have masked might still be reading when the buffer is filled again.
  if (mesh_.options().enable_shrink || mesh_.network_region().kind() != MemoryKind::device) {
    return nullptr;
  }
  const size_t index = buffers_[0] && buffers_[0].get() == in_use_ ? 1 : 0;
  Block& buffer = buffers_.at(index);
  if (!buffer) {
    const Extent outboxes = layout.low_latency_outboxes(index);
    const Block& region = mesh_.region().block();
    // Only the network uses the outboxes.
    buffer = mesh_.proxies().empty() ? Block(region, region.get() + outboxes.offset)
                                     : pool_.allocate(outboxes.size, SharedPool::End::far);
  }
  return buffer;
}

size_t CombineBuffers::offset_of(const Bf16* values) const {
  for (const Block& buffer : buffers_) {
    if (buffer && buffer.get() == reinterpret_cast<const std::byte*>(values)) {
      return buffer.get() - mesh_.region().as();
    }
  }
  return 0;
}

}  // namespace wheelhouse::ep::cuda
