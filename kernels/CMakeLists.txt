# The expert-parallel library. It uses nothing of orchestrator/, and components/wheelhouse-ep builds it alone.
option(USE_CXI "Compile the libfabric transport in; libfabric itself is loaded at run time" ON)
option(USE_CUDA "Compile the CUDA kernels, with nvcc" OFF)

find_package(Threads REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS core/*.cpp cpu/*.cpp cuda/*.cpp fabric/agreement.cpp)
list(FILTER sources EXCLUDE REGEX "/absent\\.cpp$")
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set_source_files_properties(cpu/row_math_avx2.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma")
else()
  list(FILTER sources EXCLUDE REGEX "_avx2\\.cpp$")
endif()

add_library(wheelhouse_kernels STATIC ${sources})
target_compile_features(wheelhouse_kernels PUBLIC cxx_std_20)
# Results are the same bit for bit on every CPU, so the compiler may fuse nothing by itself.
target_compile_options(wheelhouse_kernels PRIVATE -ffp-contract=off)
target_include_directories(wheelhouse_kernels PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_link_libraries(wheelhouse_kernels PUBLIC Threads::Threads)
# A unity build takes half the time, but two files cannot then have a private name in common.
set_target_properties(wheelhouse_kernels PROPERTIES
  POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON)

if(USE_CXI)
  find_path(LIBFABRIC_INCLUDE_DIR rdma/fabric.h REQUIRED DOC "libfabric's headers; or set USE_CXI to OFF")
  target_sources(wheelhouse_kernels PRIVATE
    fabric/endpoint.cpp fabric/libfabric.cpp fabric/provider.cpp fabric/queued_transport.cpp)
  target_include_directories(wheelhouse_kernels SYSTEM PUBLIC "${LIBFABRIC_INCLUDE_DIR}")
  target_link_libraries(wheelhouse_kernels PUBLIC ${CMAKE_DL_LIBS})
else()
  target_sources(wheelhouse_kernels PRIVATE fabric/absent.cpp)
endif()

# What stands behind cuda/runtime.hpp is a library of its own, so that tests can link the emulator instead.
if(USE_CUDA)
  if(NOT CMAKE_CUDA_ARCHITECTURES AND "$ENV{CUDAARCHS}" STREQUAL "")
    set(CMAKE_CUDA_ARCHITECTURES 80-real 90-real 100)
  endif()
  enable_language(CUDA)
  add_library(wheelhouse_cuda_runtime STATIC cuda/real_runtime.cu)
  # Debian 12's CMake does not know that nvcc has C++20.
  target_compile_options(wheelhouse_cuda_runtime PUBLIC $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
  target_compile_options(wheelhouse_cuda_runtime PRIVATE --expt-relaxed-constexpr -Xptxas=--warn-on-spills)
  set_target_properties(wheelhouse_cuda_runtime PROPERTIES CUDA_RUNTIME_LIBRARY Static CUDA_VISIBILITY_PRESET hidden)
else()
  add_library(wheelhouse_cuda_runtime STATIC cuda/absent.cpp)
endif()
target_link_libraries(wheelhouse_cuda_runtime PUBLIC wheelhouse_kernels)
set_target_properties(wheelhouse_cuda_runtime PROPERTIES POSITION_INDEPENDENT_CODE ON)
