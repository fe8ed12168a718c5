#pragma once

#include <string>

#include "host/cuda_toolkit.hpp"
#include "toolchain/progress.hpp"
#include "toolchain/python_environment.hpp"

namespace wheelhouse {

/// Writes `folder`/libcuda.so, a stand-in for the driver of the toolkit at `home`. Like NVIDIA's, it has the
/// real library's SONAME, and each function returns CUDA_ERROR_STUB_LIBRARY.
void make_driver_stub(const fs::path& home, const fs::path& folder);

/// Before CUDA 13, NVIDIA's compiler wheel has ptxas but no nvcc.
bool nvcc_comes_as_wheel(const std::string& cuda_version);

/// Whether the row gets cuBLAS and its like beside the compiler. torch's headers include theirs.
bool needs_cuda_libraries(const Row& row);

/// A toolkit put together from NVIDIA's wheels, in the cache folder. Its cuDNN and NCCL are the versions
/// that the torch in `environment` uses.
CudaToolkit toolkit_from_wheels(const Row& row, const PythonEnvironment& environment, Progress& progress);

}  // namespace wheelhouse
