// The one file that nvcc compiles: the kernels' entry points, and Runtime on the real CUDA runtime.

#include <cuda_runtime.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstring>
#include <random>

#include "core/error.hpp"
#include "cuda/device/all.cuh"
#include "cuda/runtime.hpp"

namespace wheelhouse::ep::cuda {

template <typename Arguments>
__global__ void __launch_bounds__(kMostWarpsPerBlock* kWarp, 1)
    entry(const __grid_constant__ Arguments arguments) {
  device::run(arguments);
}

namespace {

void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) {
    cudaGetLastError();
    throw Failure(call, ": ", cudaGetErrorString(status));
  }
}

bool succeeds(cudaError_t status) {
  if (status != cudaSuccess) {
    cudaGetLastError();
  }
  return status == cudaSuccess;
}

/// A GPU's PCI address, which unlike its ordinal is the same in every process.
using BusId = std::array<char, 32>;

/// NVML comes with the driver, and also sees the GPUs that CUDA_VISIBLE_DEVICES hides. Its header is no part
/// of the toolkit's runtime.
std::optional<bool> nvml_has_atomics(const BusId& first, const BusId& second) {
  constexpr int atomics_capability = 3;
  static void* const library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
  // NVML's functions give 0 for success.
  const auto call = [](const char* name, auto... arguments) {
    void* function = library == nullptr ? nullptr : dlsym(library, name);
    return function != nullptr &&
           reinterpret_cast<int (*)(decltype(arguments)...)>(function)(arguments...) == 0;
  };
  static const bool is_ready = call("nvmlInit_v2");
  void* ours = nullptr;
  void* theirs = nullptr;
  int status = 0;
  if (is_ready && call("nvmlDeviceGetHandleByPciBusId_v2", first.data(), &ours) &&
      call("nvmlDeviceGetHandleByPciBusId_v2", second.data(), &theirs) &&
      call("nvmlDeviceGetP2PStatus", ours, theirs, atomics_capability, &status)) {
    return status == 0;
  }
  return std::nullopt;
}

/// CUDA IPC does not work within one process, where the address itself will do.
struct SharedAllocation {
  uint64_t process;
  int device;
  std::byte* address;
  BusId bus;
  bool has_handle;
  cudaIpcMemHandle_t handle;
};

/// A process id alone could be that of a rank in another container.
uint64_t this_process() {
  static const uint64_t nonce = uint64_t{std::random_device()()} << 32;
  return nonce | getpid();
}

/// CUDA loads a kernel at its first launch, and may wait for the device then: for a kernel that waits for
/// this one.
template <typename... Arguments>
void load_kernels(const std::variant<Arguments...>* /*kernels*/) {
  cudaFuncAttributes attributes;
  (check(cudaFuncGetAttributes(&attributes, entry<Arguments>), "loading wheelhouse-ep's kernels"), ...);
}

/// Lets a kernel have the shared memory for bulk copies. False on a GPU that has none, or too little for a
/// full block.
template <typename Arguments>
bool allow_bulk_copies() {
  cudaFuncAttributes attributes;
  return succeeds(cudaFuncGetAttributes(&attributes, entry<Arguments>)) && attributes.ptxVersion >= 90 &&
         succeeds(cudaFuncSetAttribute(entry<Arguments>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                       kMostWarpsPerBlock * kBulkBytesPerWarp));
}

class RealRuntime : public Runtime {
 public:
  explicit RealRuntime(int device) : device_(device) {
    make_current();
    check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device),
          "cudaDeviceGetAttribute");
    check(cudaDeviceGetPCIBusId(bus_.data(), bus_.size(), device), "cudaDeviceGetPCIBusId");
    load_kernels(static_cast<const Kernel*>(nullptr));
    has_bulk_copies_ = allow_bulk_copies<StreamDispatch>() && allow_bulk_copies<StreamCombine>();
  }

  int device() const override { return device_; }
  int multiprocessors() const override { return multiprocessors_; }
  void make_current() override { check(cudaSetDevice(device_), "cudaSetDevice"); }

  Block allocate(MemoryKind kind, size_t size) override {
    void* memory = nullptr;
    if (kind == MemoryKind::pinned) {
      check(cudaHostAlloc(&memory, size, cudaHostAllocMapped | cudaHostAllocPortable), "cudaHostAlloc");
      return {static_cast<std::byte*>(memory), [](std::byte* data) { succeeds(cudaFreeHost(data)); }};
    }
    check(cudaMalloc(&memory, size), "cudaMalloc");
    return {static_cast<std::byte*>(memory), [](std::byte* data) { succeeds(cudaFree(data)); }};
  }

  void clear(std::byte* memory, size_t size) override {
    check(cudaMemsetAsync(memory, 0, size, cudaStreamPerThread), "cudaMemsetAsync");
    check(cudaStreamSynchronize(cudaStreamPerThread), "cudaStreamSynchronize");
  }

  void upload(std::byte* memory, const void* source, size_t size) override {
    check(cudaMemcpyAsync(memory, source, size, cudaMemcpyHostToDevice, cudaStreamPerThread),
          "cudaMemcpyAsync");
    check(cudaStreamSynchronize(cudaStreamPerThread), "cudaStreamSynchronize");
  }

  std::string share(const Block& memory) override {
    SharedAllocation shared{this_process(), device_, memory.get(), bus_};
    shared.has_handle = succeeds(cudaIpcGetMemHandle(&shared.handle, memory.get()));
    return {reinterpret_cast<const char*>(&shared), sizeof(shared)};
  }

  Block map(const std::string& bytes) override {
    SharedAllocation shared;
    std::memcpy(&shared, bytes.data(), sizeof(shared));
    if (shared.process == this_process()) {
      const cudaError_t status =
          shared.device == device_ ? cudaSuccess : cudaDeviceEnablePeerAccess(shared.device, 0);
      const bool is_reachable = succeeds(status) || status == cudaErrorPeerAccessAlreadyEnabled;
      return is_reachable ? Block(shared.address, [](std::byte*) {}) : nullptr;
    }
    void* memory = nullptr;
    if (!shared.has_handle ||
        !succeeds(cudaIpcOpenMemHandle(&memory, shared.handle, cudaIpcMemLazyEnablePeerAccess))) {
      return nullptr;
    }
    return {static_cast<std::byte*>(memory), [](std::byte* data) { succeeds(cudaIpcCloseMemHandle(data)); }};
  }

  std::optional<bool> has_atomics_with(const std::string& bytes) override {
    SharedAllocation shared;
    std::memcpy(&shared, bytes.data(), sizeof(shared));
    if (shared.bus == bus_) {
      return true;
    }
    int peer = 0;
    int is_supported = 0;
    if (succeeds(cudaDeviceGetByPCIBusId(&peer, shared.bus.data())) &&
        succeeds(
            cudaDeviceGetP2PAttribute(&is_supported, cudaDevP2PAttrNativeAtomicSupported, device_, peer))) {
      return is_supported != 0;
    }
    return nvml_has_atomics(bus_, shared.bus);
  }

  bool orders_remote_writes() override {
    int ordering = 0;
    return succeeds(cudaDeviceGetAttribute(&ordering, cudaDevAttrGPUDirectRDMAWritesOrdering, device_)) &&
           ordering >= cudaGPUDirectRDMAWritesOrderingOwner;
  }

  void launch(const Kernel& kernel, Grid grid, Stream stream) override {
    std::visit([&](const auto& arguments) { start(arguments, grid, static_cast<cudaStream_t>(stream)); },
               kernel);
  }

  bool is_capturing(Stream stream) override {
    cudaStreamCaptureStatus status;
    check(cudaStreamIsCapturing(static_cast<cudaStream_t>(stream), &status), "cudaStreamIsCapturing");
    return status != cudaStreamCaptureStatusNone;
  }

  bool is_idle(Stream stream) override {
    const cudaError_t status = cudaStreamQuery(static_cast<cudaStream_t>(stream));
    check(status == cudaErrorNotReady ? cudaSuccess : status, "cudaStreamQuery");
    return succeeds(status);
  }

  void synchronize() override { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

 private:
  template <typename Arguments>
  void start(Arguments arguments, Grid grid, cudaStream_t stream) const {
    const int shared_bytes =
        kCopiesInBulk<Arguments> && has_bulk_copies_ ? grid.warps * kBulkBytesPerWarp : 0;
    void* pointer = &arguments;
    check(cudaLaunchKernel(reinterpret_cast<const void*>(entry<Arguments>), grid.blocks, grid.warps * kWarp,
                           &pointer, shared_bytes, stream),
          "cudaLaunchKernel");
  }

  int device_;
  BusId bus_{};
  int multiprocessors_ = 0;
  bool has_bulk_copies_ = false;
};

}  // namespace

std::string why_unavailable() {
  int devices = 0;
  const cudaError_t status = cudaGetDeviceCount(&devices);
  return succeeds(status) ? "" : text("there is no usable GPU: ", cudaGetErrorString(status));
}

bool has_kernels() { return true; }

std::shared_ptr<Runtime> open_runtime(int device) {
  if (const std::string reason = why_unavailable(); !reason.empty()) {
    throw Failure("", reason);
  }
  return std::make_shared<RealRuntime>(device);
}

}  // namespace wheelhouse::ep::cuda
