#pragma once

#include "doctor/local_environment.hpp"
#include "doctor/needs.hpp"

namespace wheelhouse {

// All of these need an environment that has a Python.

/// Whether pip and uv would take the wheel at all. They know nothing of torch, CUDA or GPUs.
bool installers_accept(const WheelNeeds& wheel, const LocalEnvironment& here);

/// Every reason why the wheel will not work here, and every warning.
FindingList judge(const WheelNeeds& wheel, const LocalEnvironment& here);

/// Advice to build for this environment, with the line for versions.yaml. What the environment leaves open is
/// as in `like`.
std::string matrix_advice(const LocalEnvironment& here, const WheelNeeds& like);

}  // namespace wheelhouse
