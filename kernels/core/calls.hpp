#pragma once

#include <functional>

#include "core/operations.hpp"

// From an operation's arguments to the Call that announces it. Each function throws InvalidArgument for
// arguments whose shapes are wrong, and none reads an array.

namespace wheelhouse::ep {

Call layout_call(const Topology& topology, const TopK& topk, int experts);
Call dispatch_call(const Topology& topology, const Payload& payload, const Routing& routing);
Call cached_dispatch_call(const Payload& payload, const RouteSummary& routes);
/// If the host never learnt `received_rows`, a kernel has to check that there are enough.
Call combine_call(const CombineInput& input, const RouteSummary& routes, std::optional<int> received_rows);
Call low_latency_dispatch_call(const Layout& layout, const LowLatencyDispatchInput& input);
Call low_latency_combine_call(const Layout& layout, const LowLatencyCombineInput& input);

void require_own_routes(const Topology& topology, int rank, const RouteSummary& routes);
/// Every pipe must have room for a row. The error gives the size that is needed.
void require_pipe_room(const Layout& layout, bool with_staging, const SlotFormat& format);

LowLatencyDispatched allocate_low_latency_results(const Call& call, int ranks,
                                                  const std::function<Block(size_t)>& allocate);

}  // namespace wheelhouse::ep
