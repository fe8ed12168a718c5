#pragma once

#include <string>

#include "maintain/cuda_switches.hpp"
#include "maintain/project_metadata.hpp"

namespace wheelhouse {

/// A conclusion, and what led to it.
struct Verdict {
  bool holds = false;
  std::string reason;
};

/// What a project's build seems to need, going by its files.
struct ProjectSurvey {
  ProjectMetadata metadata;
  Verdict portable;
  Verdict requires_torch;
  Verdict requires_cuda;
  Verdict requires_cuda_libraries;
  bool uses_cmake = false;
  /// CMAKE_ARGS in the environment reaches its CMake.
  bool reads_cmake_args = false;
  /// It names nvcc's targets itself, and only such as sm_90a, whose code no other GPU can be given.
  bool needs_special_gpus = false;
  CudaSwitches variable_switches;
  CudaSwitches cmake_switches;
  /// Outside its tests and examples, if it needs CUDA.
  size_t cuda_files = 0;
};

ProjectSurvey survey_project(const fs::path& folder);

}  // namespace wheelhouse
