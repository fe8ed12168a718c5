#include "cuda/buffer.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace wheelhouse::ep {

CudaBuffer::CudaBuffer(const BufferOptions& options, cuda::DeviceOptions device, const AllGather& all_gather)
    : BufferBase(options),
      mesh_(std::make_unique<cuda::Mesh>(options, std::move(device), options.for_set_up(all_gather))) {
  gather_step(options.for_set_up(all_gather), mesh_->topology().ranks(), [&] {
    launcher_ = std::make_unique<cuda::Launcher>(*mesh_);
    pool_ = std::make_unique<cuda::SharedPool>(*mesh_);
    combine_buffers_ = std::make_unique<cuda::CombineBuffers>(*mesh_, *pool_);
    high_throughput_ = std::make_unique<cuda::HighThroughput>(*launcher_, placement_, *pool_);
    return std::string();
  });
  if (options.is_elastic) {
    write_masks(0, mesh_->topology().ranks(), true);
    write_masks(mesh_->rank(), 1, false);
    mesh_->runtime().synchronize();
  }
}

CudaBuffer::~CudaBuffer() {
  try {
    destroy();
  } catch (...) {  // NOLINT(bugprone-empty-catch): there is nobody to tell, and all is freed regardless.
  }
}

void CudaBuffer::place(cuda::Placement placement) {
  const auto lock = gate_.enter();
  placement_ = std::move(placement);
}

void CudaBuffer::destroy() {
  if (gate_.is_forked()) {
    // Its proxies and its CUDA context are the parent's.
    std::ignore = launcher_.release();
    std::ignore = mesh_.release();
    return;
  }
  const auto lock = gate_.enter();
  placement_.allocate = nullptr;
  placement_.may_use_pool = nullptr;
  if (!mesh_) {
    return;
  }
  std::exception_ptr error;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (...) {
      error = std::current_exception();
    }
  };
  attempt([&] {
    mesh_->runtime().make_current();
    if (!gate_.is_broken()) {
      take_leave();
    }
  });
  // Last, as a kernel's own report says more than the CUDA error that it causes. Before the waits are
  // cancelled, as that is reported too.
  if (!gate_.is_broken()) {
    attempt([&] { launcher_->throw_fault(); });
  }
  release();
  if (error) {
    std::rethrow_exception(error);
  }
}

void CudaBuffer::take_leave() const {
  const auto limit = std::min(mesh_->options().timeout, kLongestShutdown);
  cuda::Job job = launcher_->job({}, placement_.stream);
  job.context.timeout_ns = std::chrono::nanoseconds(limit).count();
  launcher_->launch(cuda::TakeLeave{job}, launcher_->blocks(1), placement_.stream);
  launcher_->await(placement_.stream, [&] { return mesh_->runtime().is_idle(placement_.stream); });
  const auto deadline = std::chrono::steady_clock::now() + std::min(limit, kLongestConfirmation);
  while (std::chrono::steady_clock::now() < deadline &&
         !std::ranges::all_of(mesh_->proxies(), &cuda::Proxy::is_drained)) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
  }
}

void CudaBuffer::release() {
  launcher_->cancel_waits();
  try {
    mesh_->runtime().synchronize();
  } catch (const Failure&) {  // NOLINT(bugprone-empty-catch)
                              // A device that has failed runs no kernel either.
  }
  due_.drop();
  high_throughput_.reset();
  combine_buffers_.reset();
  pool_.reset();
  launcher_.reset();
  mesh_.reset();
  cuda::free_memory_set_aside();
}

const cuda::Mesh& CudaBuffer::mesh() const {
  if (!mesh_) {
    throw InvalidArgument("the buffer has been destroyed");
  }
  return *mesh_;
}

// A kernel's report comes first, as after a trap every call of CUDA fails with less to say.
void CudaBuffer::begin_call(bool is_receiving) {
  std::ignore = mesh();
  launcher_->throw_fault(is_receiving ? cuda::kFatal : cuda::kBadInput);
  mesh_->runtime().make_current();
}

// It makes no call of CUDA, so it leaves the current device alone.
void CudaBuffer::check() {
  gate_.collectively([&] {
    std::ignore = mesh();
    launcher_->throw_fault();
  });
}

void CudaBuffer::count_routes(const TopK& topk, int experts, const RouteCounts& out) {
  locally([&] { high_throughput_->count_routes(topk, experts, out); });
}

cuda::Dispatched CudaBuffer::dispatch(const Payload& payload, const Routing& routing) {
  return with_all_ranks([&] { return high_throughput_->dispatch(payload, routing); });
}

cuda::Dispatched CudaBuffer::dispatch(const Payload& payload, std::shared_ptr<const cuda::Routes> routes) {
  return with_all_ranks([&] { return high_throughput_->dispatch(payload, std::move(routes)); });
}

Combined CudaBuffer::combine(const CombineInput& input, const cuda::Routes& routes) {
  return with_all_ranks([&] { return high_throughput_->combine(input, routes); });
}

Block CudaBuffer::allocate_shared(size_t size) {
  return locally([&] { return pool_->allocate(size); });
}

Block CudaBuffer::next_combine_buffer(const LowLatencyShape& shape) {
  return locally([&] { return combine_buffers_->next(shape); });
}

ReceivingHalf CudaBuffer::send_tokens(const LowLatencyDispatchInput& input, LowLatencyDispatched& result) {
  return cuda::low_latency_dispatch(*launcher_, placement_, input, result);
}

ReceivingHalf CudaBuffer::return_rows(const LowLatencyCombineInput& input) {
  return cuda::low_latency_combine(*launcher_, placement_, *combine_buffers_, input);
}

void CudaBuffer::bring_into_step() {
  launcher_->launch(cuda::Resynchronize{launcher_->job({}, placement_.stream)}, launcher_->blocks(1),
                    placement_.stream);
}

void CudaBuffer::write_masks(int first, int count, bool masked) {
  for (int peer = first; peer < first + count; ++peer) {
    if (cuda::Proxy* proxy = mesh_->proxy_for(peer)) {
      proxy->forgive(peer);
    }
  }
  launcher_->launch(cuda::SetMasks{launcher_->job({}, placement_.stream), first, count, masked}, {},
                    placement_.stream);
}

void CudaBuffer::read_masks(int32_t* out) {
  launcher_->launch(cuda::CopyMasks{launcher_->job({}, placement_.stream), out}, {}, placement_.stream);
}

}  // namespace wheelhouse::ep
