#pragma once

#include <string>

#include "host/cuda_toolkit.hpp"
#include "toolchain/progress.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {

/// Writes `folder`/libcuda.so, a stand-in for the driver of the toolchain's toolkit at `home`. Like NVIDIA's,
/// it has the real library's SONAME, and each function returns CUDA_ERROR_STUB_LIBRARY.
void make_driver_stub(const Toolchain& toolchain, const fs::path& home, const fs::path& folder);

/// That is, from CUDA 12 on.
bool can_fetch_toolkit(const std::string& cuda_version);

/// Whether the row gets cuBLAS and its like beside the compiler. torch's headers include theirs.
bool needs_cuda_libraries(const Row& row);

/// A toolkit in the cache folder: from NVIDIA's wheels, which have nvcc from CUDA 13 on, or else from
/// conda-forge. Its cuDNN and NCCL are the wheels that the toolchain's torch uses.
CudaToolkit fetched_toolkit(const Row& row, const Toolchain& toolchain, Progress& progress);

}  // namespace wheelhouse
