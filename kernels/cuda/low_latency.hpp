#pragma once

#include "core/due_half.hpp"
#include "cuda/combine_buffers.hpp"
#include "cuda/launcher.hpp"

namespace wheelhouse::ep::cuda {

/// Launches the sending half, and allocates `result`, which the receiving half fills on the same stream.
ReceivingHalf low_latency_dispatch(const Launcher& launcher, const Placement& placement,
                                   const LowLatencyDispatchInput& input, LowLatencyDispatched& result);
ReceivingHalf low_latency_combine(const Launcher& launcher, const Placement& placement,
                                  CombineBuffers& buffers, const LowLatencyCombineInput& input);

}  // namespace wheelhouse::ep::cuda
