// The emulator compiles kernels/cuda/device/ with the host's compiler, replacing only simt.cuh, and stands
// behind kernels/cuda/runtime.hpp. machine.hpp has its memory and streams, and scheduler.hpp its threads.

// The very source that nvcc compiles.
#include "cuda/device/all.cuh"

namespace wheelhouse::ep::cuda::emulator {

void run_kernel(const Kernel& kernel) {
  std::visit([](const auto& arguments) { device::run(arguments); }, kernel);
}

}  // namespace wheelhouse::ep::cuda::emulator
