# The CUDA back end on its emulator. It needs no CUDA toolkit, and always runs under a sanitizer.
include(emulator/Emulator.cmake)

if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize=thread")
  # All fibers are one thread to ThreadSanitizer, whose record of the call stack they would garble. It finds races
  # between kernels, hosts, proxies and the network.
  add_compile_options(--param=tsan-instrument-func-entry-exit=0)
  target_compile_options(cuda_emulator PRIVATE --param=tsan-instrument-func-entry-exit=0)
else()
  set(sanitizers -fsanitize=address,alignment -fno-sanitize-recover=all)
endif()
file(GLOB tests CONFIGURE_DEPENDS *.cpp)
add_library(cuda_test_objects OBJECT ${tests} one_gpu/measure.cpp one_gpu/memory_transport.cpp one_gpu/verify.cpp)
target_compile_options(cuda_test_objects PRIVATE -O0)
set_target_properties(cuda_test_objects PROPERTIES UNITY_BUILD ON)
target_link_libraries(cuda_test_objects PUBLIC cuda_emulator kernels_test_support GTest::gmock_main)
target_link_options(cuda_test_objects PUBLIC ${sanitizers})

# `first_folder` may have a header that takes the place of the library's.
function(add_emulated_program name first_folder)
  add_executable(${name} emulator/kernels.cpp)
  emulate_kernels_in(${name})
  target_include_directories(${name} BEFORE PRIVATE ${first_folder})
  target_compile_options(${name} PRIVATE ${sanitizers} ${ARGN})
  target_link_libraries(${name} PRIVATE cuda_test_objects)
endfunction()

add_emulated_program(cuda_tests "" -O1 -g1)
add_test(NAME cuda COMMAND cuda_tests --gtest_brief=1)
set_tests_properties(cuda PROPERTIES LABELS unit)

# The same tests on kernels with one line changed. `symptom` is how they must fail.
function(plant_fault name header right wrong symptom)
  set(source "${PROJECT_SOURCE_DIR}/kernels/${header}")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
  file(READ "${source}" original)
  string(REPLACE "${right}" "${wrong}" changed "${original}")
  if(changed STREQUAL original)
    message(FATAL_ERROR "${header} no longer has \"${right}\", so the fault ${name} cannot be planted")
  endif()
  file(CONFIGURE OUTPUT "${name}/${header}" CONTENT "${changed}" @ONLY)
  add_emulated_program(planted_${name} "${CMAKE_CURRENT_BINARY_DIR}/${name}" -O0)
  set_target_properties(planted_${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME planted_${name} COMMAND planted_${name} --gtest_filter=Emulated.FourRanksInTwoGroups)
  set_tests_properties(planted_${name} PROPERTIES LABELS unit PASS_REGULAR_EXPRESSION "${symptom}")
endfunction()

plant_fault(missing_barrier cuda/device/counting.cuh "sync_block();  // All tokens are counted." "" "wrong result")
# A rank that reads a header too early may also wait for rows that never come.
plant_fault(early_signal cuda/device/signals.cuh "enqueue(job, link.ring, command);"
  "Command first = command; first.size = 0; command.amount = 0; enqueue(job, link.ring, first); enqueue(job, link.ring, command);"
  "wrong result|must make the same calls|did not answer|Sanitizer|runtime error")
plant_fault(group_of_eight cuda/device/dispatch.cuh "group * context().lanes" "group * 8" "wrong result|did not answer|Sanitizer|runtime error")
