#pragma once

#include <set>
#include <string>

namespace wheelhouse {

/// The settings by which a project's build decides whether it compiles its CUDA code.
struct CudaSwitches {
  /// Those whose names leave no doubt that they turn it on.
  std::set<std::string> certain;
  /// Those that may, which are for the user to judge.
  std::set<std::string> likely;
};

/// Among the environment variables that setup.py reads.
CudaSwitches switches_in_setup_script(std::string_view code);

/// Among the options of CMake files that are off by default.
CudaSwitches switches_in_cmake_code(std::string_view code);

/// Variables without which setup.py downloads a wheel in place of building one.
std::set<std::string> force_build_variables(std::string_view code);

}  // namespace wheelhouse
