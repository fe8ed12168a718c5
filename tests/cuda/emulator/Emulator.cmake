find_package(Boost REQUIRED COMPONENTS context)
find_package(CUDAToolkit QUIET)

add_library(cuda_emulator STATIC "${CMAKE_CURRENT_LIST_DIR}/bulk_engine.cpp"
  "${CMAKE_CURRENT_LIST_DIR}/machine.cpp" "${CMAKE_CURRENT_LIST_DIR}/runtime.cpp" "${CMAKE_CURRENT_LIST_DIR}/scheduler.cpp")
target_include_directories(cuda_emulator PUBLIC "${CMAKE_CURRENT_LIST_DIR}/../..")
target_link_libraries(cuda_emulator PUBLIC wheelhouse_kernels Boost::context)
set_target_properties(cuda_emulator PROPERTIES POSITION_INDEPENDENT_CODE ON)

# For the target that compiles kernels.cpp.
function(emulate_kernels_in target)
  target_include_directories(${target} BEFORE PRIVATE "${CMAKE_CURRENT_FUNCTION_LIST_DIR}")
  target_include_directories(${target} SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-strict-aliasing -Wno-psabi)
endfunction()
