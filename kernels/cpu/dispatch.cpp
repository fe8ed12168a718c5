#include "cpu/dispatch.hpp"

#include <algorithm>
#include <climits>

#include "core/calls.hpp"
#include "core/error.hpp"
#include "cpu/dispatch_stream.hpp"
#include "cpu/meeting.hpp"
#include "cpu/pipe.hpp"

// A dispatch is two meetings and a stream: how many rows come, where they go, and the rows.

namespace wheelhouse::ep {
namespace {

/// The first meeting. The slots for each of the receiver's experts follow it.
struct Counts {
  int32_t rows_for_you;
  int32_t tokens_for_your_group;
};

/// The second. The first row of each of the sources that the receiver spreads follows it.
struct Places {
  std::array<uint64_t, kFieldCount> offsets;
  int64_t rows;
  int32_t result_rows;
  int32_t is_shared;
};

std::vector<std::vector<LaneMask>> lanes_by_group(const Topology& topology, const bool* is_token_in_rank,
                                                  int tokens) {
  std::vector sent(topology.groups(), std::vector<LaneMask>(tokens));
  for (int token = 0; token < tokens; ++token) {
    for (int group = 0; group < topology.groups(); ++group) {
      for (int lane = 0; lane < topology.lanes(); ++lane) {
        sent[group][token] |= (*is_token_in_rank++ ? 1U : 0U) << lane;
      }
    }
  }
  return sent;
}

/// Fills in what `routes` receives and forwards, and returns the slots for each local expert.
std::vector<int64_t> exchange_counts(Mesh& mesh, const Call& call, const Routing& routing, Routes& routes) {
  const Topology& topology = mesh.topology();
  const size_t local_experts = topology.experts_per_rank(routing.experts);
  Meeting meeting(mesh, call);
  for (int peer = 0; peer < topology.ranks(); ++peer) {
    Counts counts{};
    for (const LaneMask lanes : routes.sent[topology.group_of(peer)]) {
      counts.rows_for_you += has_lane(lanes, topology.lane_of(peer)) ? 1 : 0;
      counts.tokens_for_your_group += lanes != 0 ? 1 : 0;
    }
    meeting.send(peer, counts, {routing.slots_per_expert + peer * local_experts, local_experts});
  }
  meeting.wait();

  std::vector<int64_t> slots(local_experts);
  routes.first_row = {0};
  routes.forwarded.resize(topology.groups());
  for (int source = 0; source < topology.ranks(); ++source) {
    const auto counts = meeting.body_from<Counts>(source);
    if (counts.rows_for_you > INT_MAX - routes.rows()) {
      throw Failure("rank ", mesh.rank(), " would receive more than ", INT_MAX, " rows");
    }
    routes.first_row.push_back(routes.rows() + counts.rows_for_you);
    if (source != mesh.rank() && topology.lane_of(source) == mesh.lane()) {
      routes.forwarded[topology.group_of(source)].resize(counts.tokens_for_your_group);
    }
    std::ranges::transform(slots, std::span(meeting.counts_from<Counts>(source), local_experts),
                           slots.begin(), std::plus());
  }
  return slots;
}

/// Allocates the results, and learns where our group's are.
std::array<Block, kFieldCount> exchange_places(Mesh& mesh, DispatchPlan& plan) {
  const Topology& topology = mesh.topology();
  const Routes& routes = *plan.routes;
  const SlotFormat format(plan.call);
  std::array<Block, kFieldCount> blocks;
  Destination own{.first_row = routes.first_rows_of_lane(mesh.lane())};
  Places ours{.rows = routes.rows(), .result_rows = routes.result_rows, .is_shared = 1};
  for (size_t field = 0; field < kFieldCount; ++field) {
    blocks.at(field) = mesh.results().allocate(routes.result_rows * format.size(field));
    const std::optional<size_t> offset = mesh.results().offset_of(blocks.at(field).get());
    own.fields.at(field) = blocks.at(field).get();
    ours.offsets.at(field) = offset.value_or(0);
    ours.is_shared &= offset ? 1 : 0;
  }
  plan.are_results_shared = ours.is_shared != 0;

  Meeting meeting(mesh, plan.call);
  for (int peer = 0; peer < topology.ranks(); ++peer) {
    meeting.send(peer, ours, routes.first_rows_of_lane(topology.lane_of(peer)));
  }
  meeting.wait();

  plan.destinations.resize(topology.lanes());
  for (int peer = 0; peer < topology.ranks(); ++peer) {
    const auto theirs = meeting.body_from<Places>(peer);
    if (theirs.rows > theirs.result_rows) {
      throw InvalidArgument("rank ", peer, " receives ", theirs.rows, " tokens, but its num_worst_tokens is ",
                            theirs.result_rows);
    }
    if (theirs.is_shared != 0 && mesh.path_to(peer) == Path::shared_memory) {
      const int32_t* first_row = meeting.counts_from<Places>(peer);
      Destination destination{.first_row = {first_row, first_row + topology.groups()}};
      std::ranges::transform(theirs.offsets, destination.fields.begin(),
                             [&](size_t offset) { return mesh.remote(peer, offset); });
      plan.destinations[topology.lane_of(peer)] = std::move(destination);
    }
  }
  plan.destinations[mesh.lane()] = std::move(own);
  return blocks;
}

}  // namespace

Dispatched dispatch(Mesh& mesh, const Payload& payload, const Routing& routing, uint64_t serial) {
  DispatchPlan plan{.call = dispatch_call(mesh.topology(), payload, routing), .payload = payload};
  if (routing.topk) {
    routing.topk->require_valid(routing.experts);
    plan.ids = routing.topk->ids;
    plan.weights = routing.weights;
  }
  require_pipe_room(mesh.layout(), mesh.has_unmapped_pair(), SlotFormat(plan.call));

  const auto routes = std::make_shared<Routes>(
      RouteSummary{mesh.topology(), mesh.rank(), mesh.identity() + serial, payload.tokens});
  routes->sent = lanes_by_group(mesh.topology(), routing.is_token_in_rank, payload.tokens);
  std::vector<int64_t> slots = exchange_counts(mesh, plan.call, routing, *routes);
  routes->result_rows = routing.worst_tokens > 0 ? routing.worst_tokens : routes->rows();
  plan.routes = routes.get();
  Dispatched result{.fields = exchange_places(mesh, plan), .routes = routes};
  routes->forwarded = stream_dispatch(mesh, plan);

  if (routing.worst_tokens > 0) {
    auto* ids = reinterpret_cast<int64_t*>(result.fields[kIds].get());
    const ptrdiff_t topk = plan.call.topk;
    std::fill(ids + routes->rows() * topk, ids + routes->result_rows * topk, -1);
  } else {
    for (int64_t& count : slots) {
      count = static_cast<int64_t>(round_up(count, routing.expert_alignment));
    }
    result.slots_per_local_expert = std::move(slots);
  }
  return result;
}

Dispatched dispatch_again(Mesh& mesh, const Payload& payload, std::shared_ptr<const Routes> routes) {
  require_own_routes(mesh.topology(), mesh.rank(), *routes);
  DispatchPlan plan{
      .call = cached_dispatch_call(payload, *routes), .payload = payload, .routes = routes.get()};
  require_pipe_room(mesh.layout(), mesh.has_unmapped_pair(), SlotFormat(plan.call));
  Dispatched result{.fields = exchange_places(mesh, plan), .routes = std::move(routes)};
  stream_dispatch(mesh, plan);
  return result;
}

}  // namespace wheelhouse::ep
