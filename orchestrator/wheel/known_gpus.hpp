#pragma once

#include <array>

#include "wheel/gpu_arch.hpp"

namespace wheelhouse {

struct KnownGpu {
  const char* name = nullptr;
  GpuArch capability;
};

/// The names by which people know the compute capabilities.
inline constexpr std::array<KnownGpu, 12> kKnownGpus{{{"V100", {7, 0}},
                                                      {"T4", {7, 5}},
                                                      {"A100", {8, 0}},
                                                      {"A10", {8, 6}},
                                                      {"L40S", {8, 9}},
                                                      {"H100", {9, 0}},
                                                      {"H200", {9, 0}},
                                                      {"B200", {10, 0}},
                                                      {"B300", {10, 3}},
                                                      {"Jetson Thor", {11, 0}},
                                                      {"RTX 5090", {12, 0}},
                                                      {"DGX Spark", {12, 1}}}};

}  // namespace wheelhouse
