find_package(GTest REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)

# One test program per folder of orchestrator/, linked with that folder and those below it.
file(GLOB folders LIST_DIRECTORIES true RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS *)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  if(folder STREQUAL "kernels")
    list(FILTER sources INCLUDE REGEX "_test\\.cpp$")
  endif()
  if(sources AND TARGET wheelhouse_${folder})
    add_executable(${folder}_tests ${sources})
    target_include_directories(${folder}_tests PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
    target_compile_definitions(${folder}_tests PRIVATE WHEELHOUSE_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
    # Tests take far longer to optimise than to run.
    target_compile_options(${folder}_tests PRIVATE -O0)
    target_link_libraries(${folder}_tests PRIVATE wheelhouse_${folder} GTest::gmock_main fmt::fmt PkgConfig::httplib)
    set_target_properties(${folder}_tests PROPERTIES UNITY_BUILD ON)
    wheelhouse_precompile(${folder}_tests tests <gmock/gmock.h>)
    add_test(NAME ${folder} COMMAND ${folder}_tests --gtest_brief=1)
    set_tests_properties(${folder} PROPERTIES LABELS unit)
  endif()
endforeach()

# The tests of both back ends use these.
file(GLOB support CONFIGURE_DEPENDS kernels/*.cpp)
list(FILTER support EXCLUDE REGEX "_test\\.cpp$")
add_library(kernels_test_support STATIC ${support})
target_include_directories(kernels_test_support PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_options(kernels_test_support PRIVATE -O0)
target_link_libraries(kernels_test_support PUBLIC wheelhouse_kernels GTest::gtest)
target_link_libraries(kernels_tests PRIVATE kernels_test_support)

add_subdirectory(cuda)
add_subdirectory(fuzz)

add_test(NAME end_to_end COMMAND "${PROJECT_SOURCE_DIR}/dev" pytest --numprocesses auto)
set_tests_properties(end_to_end PROPERTIES
  ENVIRONMENT "WHEELHOUSE_PROGRAM=$<TARGET_FILE:wheelhouse>" TIMEOUT 3600)
