#pragma once

#include "core/due_half.hpp"
#include "cpu/low_latency_exchange.hpp"
#include "cpu/row_math.hpp"

namespace wheelhouse::ep {

/// Sends, and allocates `result`, which the receiving half fills.
ReceivingHalf low_latency_dispatch(LowLatencyExchange& exchange, const LowLatencyDispatchInput& input,
                                   LowLatencyDispatched& result);
ReceivingHalf low_latency_combine(LowLatencyExchange& exchange, const LowLatencyCombineInput& input);

}  // namespace wheelhouse::ep
