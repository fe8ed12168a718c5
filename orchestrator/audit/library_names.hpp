#pragma once

#include <string_view>

// What the file name of a library says about where it comes from.

namespace wheelhouse {

/// "libfoo.so" or "libfoo.so.1.2".
bool is_library_name(std::string_view name);

/// Every system with glibc has it.
bool is_system_library(std::string_view name);
/// The manylinux tags promise it too, though a server may lack it.
bool is_desktop_library(std::string_view name);
bool is_driver_library(std::string_view name);
/// One of the CUDA toolkit, cuDNN or NCCL.
bool is_cuda_library(std::string_view name);
bool is_torch_library(std::string_view name);

}  // namespace wheelhouse
