#include "cuda/high_throughput.hpp"

#include <algorithm>
#include <bit>
#include <climits>

#include "core/calls.hpp"
#include "core/error.hpp"
#include "cuda/host_word.hpp"

namespace wheelhouse::ep::cuda {
namespace {

/// Slots of a pipe for each channel.
struct Depth {
  /// With less room than this, fewer channels are better.
  int wanted;
  /// More would only push the rings out of the cache.
  int most;
};

constexpr Depth kWithinGroup{2, 4};
constexpr Depth kBetweenGroups{4, 16};

}  // namespace

void HighThroughput::count_routes(const TopK& topk, int experts, const RouteCounts& out) const {
  const Topology& topology = launcher_.mesh().topology();
  const Job job = launcher_.job(layout_call(topology, topk, experts), placement_.stream);
  launcher_.launch(CountRoutes{job, topk, out}, launcher_.blocks(topology.ranks()), placement_.stream);
}

Streaming HighThroughput::plan(Call call, int most_channels) const {
  const Mesh& mesh = launcher_.mesh();
  const Topology& topology = mesh.topology();
  const SlotFormat format(call);
  require_pipe_room(mesh.layout(), mesh.has_unmapped_pair(), format);
  if (topology.groups() > kMostGroups) {
    throw InvalidArgument("on GPUs, dispatch and combine allow ", kMostGroups, " groups, not ",
                          topology.groups());
  }
  if (placement_.sms < 1) {
    throw InvalidArgument("num_sms must be positive, not ", placement_.sms);
  }
  const auto slots_in = [&](const PipePlace& pipe, bool exists) {
    return static_cast<int>(std::min<size_t>(exists ? pipe.ring.size / format.bytes() : INT_MAX, INT_MAX));
  };
  const int lane_slots =
      slots_in(mesh.layout().lane_pipe(0, 0, mesh.has_unmapped_pair()), topology.lanes() > 1);
  const int group_slots = slots_in(mesh.layout().group_pipe(0), topology.groups() > 1);
  const int warps = std::min(placement_.sms, most_channels) * mesh.device().warps_per_block;
  call.channels =
      std::max(1, std::min({warps, most_channels, mesh.device().most_channels,
                            lane_slots / kWithinGroup.wanted, group_slots / kBetweenGroups.wanted}));
  const auto capacity = [&](int slots, Depth depth) {
    return static_cast<int>(std::bit_floor<unsigned>(std::min(slots / call.channels, depth.most)));
  };
  return {.job = launcher_.job(call, placement_.stream),
          .lane_capacity = capacity(lane_slots, kWithinGroup),
          .group_capacity = capacity(group_slots, kBetweenGroups),
          .ids_offset = static_cast<int>(format.offset(kIds)),
          .weights_offset = static_cast<int>(format.offset(kWeights)),
          .lanes_offset = static_cast<int>(format.lanes_offset()),
          .slot_bytes = static_cast<int>(format.bytes()),
          .cursors = launcher_.cursors(),
          .has_windows = pool_.exists() && topology.lanes() > 1,
          .allows_bulk = mesh.network_region().kind() == MemoryKind::device};
}

std::shared_ptr<Routes> HighThroughput::new_routes(int tokens, int segments) const {
  const Mesh& mesh = launcher_.mesh();
  const size_t ranks = mesh.topology().ranks();
  const size_t groups = mesh.topology().groups();
  const size_t sums = (ranks + groups) * (segments + 1);
  const size_t words = sums + ranks + 1 + groups + 1;
  auto routes =
      std::make_shared<Routes>(RouteSummary{mesh.topology(), mesh.rank(), mesh.identity() + calls_, tokens});
  routes->memory = {placement_.allocate(words * sizeof(int32_t) + groups * tokens)};
  auto* start = reinterpret_cast<int32_t*>(routes->memory[0].get());
  routes->tables = {.tokens = tokens,
                    .segments = segments,
                    .sent = reinterpret_cast<uint8_t*>(start + words),
                    .before_segment = start,
                    .first_row = start + sums,
                    .first_forwarded = start + sums + ranks + 1};
  return routes;
}

std::vector<int64_t> HighThroughput::await_counts(Routes& routes, const Routing& routing) const {
  HostView& host = launcher_.host();
  launcher_.await(placement_.stream, [&] { return read_word(host.serial) == calls_; });
  // With any lesser fault, the peers go on and so must we.
  if (host.is_agreed == 0) {
    launcher_.throw_fault(kMismatch);
    throw Failure("the ranks did not meet for dispatch");
  }
  if (std::max(host.rows, host.forwarded_tokens) > INT_MAX) {
    throw Failure("rank ", routes.rank, " would receive more than ", INT_MAX, " rows");
  }
  routes.received_rows = static_cast<int>(host.rows);
  routes.tables.forwarded = reinterpret_cast<uint8_t*>(
      routes.memory.emplace_back(placement_.allocate(host.forwarded_tokens)).get());
  std::vector<int64_t> slots(routing.worst_tokens > 0 ? 0 : routing.experts / routes.topology.ranks());
  for (size_t expert = 0; expert < slots.size(); ++expert) {
    slots[expert] =
        static_cast<int64_t>(round_up(host.slots_per_expert.at(expert), routing.expert_alignment));
  }
  return slots;
}

Dispatched HighThroughput::dispatch(const Payload& payload, const Routing& routing) {
  const Topology& topology = launcher_.mesh().topology();
  const Streaming stream =
      plan(dispatch_call(topology, payload, routing), launcher_.mesh().device().most_channels);
  require_aligned("x", payload.values);
  const bool waits = routing.worst_tokens == 0 || topology.groups() > 1;
  if (waits && stream.job.context.is_in_graph) {
    throw InvalidArgument(
        "this dispatch waits for its counts, so a CUDA graph cannot capture it; pass a handle, or, within "
        "one group, num_worst_tokens");
  }

  const int segments = stream.job.call.channels;
  const std::shared_ptr<Routes> routes = new_routes(payload.tokens, segments);
  int32_t* counts = launcher_.segment_counts();
  const Grid grid{std::min(placement_.sms, (topology.groups() * segments + kWarp - 1) / kWarp), 1};
  launcher_.launch(CountSegments{stream.job, routing.is_token_in_rank, routes->tables, counts}, grid,
                   placement_.stream);
  meet({.job = stream.job,
        .serial = ++calls_,
        .routes = routes->tables,
        .counts = counts,
        .slots_per_expert = routing.slots_per_expert});

  std::vector<int64_t> slots = waits ? await_counts(*routes, routing) : std::vector<int64_t>();
  routes->result_rows = routing.worst_tokens > 0 ? routing.worst_tokens : *routes->received_rows;
  Dispatched result = send(stream, payload, routing, routes);
  result.slots_per_local_expert = std::move(slots);
  return result;
}

Dispatched HighThroughput::dispatch(const Payload& payload, std::shared_ptr<const Routes> routes) {
  require_own_routes(launcher_.mesh().topology(), launcher_.mesh().rank(), *routes);
  const Streaming stream = plan(cached_dispatch_call(payload, *routes), routes->tables.segments);
  require_aligned("x", payload.values);
  ++calls_;
  meet({stream.job});
  return send(stream, payload, {}, std::move(routes));
}

std::array<Block, kFieldCount> HighThroughput::allocate_results(const Streaming& stream) const {
  const SlotFormat format(stream.job.call);
  std::array<Block, kFieldCount> arrays;
  // A graph writes to its results whenever it is replayed, which only the caller's allocator allows for.
  if (stream.has_windows && !stream.job.context.is_in_graph && placement_.may_use_pool()) {
    for (size_t field = 0; field < kFieldCount; ++field) {
      arrays.at(field) = pool_.allocate(stream.rows * format.size(field),
                                        field == kValues ? SharedPool::End::near : SharedPool::End::far);
    }
  }
  if (std::ranges::count(arrays, nullptr) > 0) {
    for (size_t field = 0; field < kFieldCount; ++field) {
      arrays.at(field) = placement_.allocate(stream.rows * format.size(field));
    }
  }
  return arrays;
}

Dispatched HighThroughput::send(Streaming stream, const Payload& payload, const Routing& routing,
                                std::shared_ptr<const Routes> routes) const {
  stream.routes = routes->tables;
  stream.rows = routes->result_rows;
  StreamDispatch kernel{stream, payload, routing.topk ? routing.topk->ids : nullptr, routing.weights, {}};
  Dispatched result{.fields = allocate_results(stream), .routes = std::move(routes)};
  for (size_t field = 0; field < kFieldCount; ++field) {
    kernel.results.at(field) = result.fields.at(field).get();
    kernel.stream.lent.at(field) = pool_.offset_of(result.fields.at(field).get());
  }
  move_rows(kernel, stream);
  return result;
}

Combined HighThroughput::combine(const CombineInput& input, const Routes& routes) {
  require_own_routes(launcher_.mesh().topology(), launcher_.mesh().rank(), routes);
  const Call call = combine_call(input, routes, routes.received_rows);
  StreamCombine kernel{plan(call, routes.tables.segments), input.values, input.weights,
                       static_cast<int>(input.biases.size())};
  kernel.stream.routes = routes.tables;
  kernel.stream.rows = input.rows;
  require_aligned("x", input.values);
  for (size_t index = 0; index < input.biases.size(); ++index) {
    require_aligned("bias", kernel.biases.at(index) = input.biases[index]);
  }
  if (call.topk == 0 || pool_.offset_of(input.weights) != 0) {
    kernel.stream.lent[kValues] = pool_.offset_of(input.values);
    kernel.stream.lent[kWeights] = pool_.offset_of(input.weights);
  }
  const SlotFormat format(call);
  Combined result{placement_.allocate(routes.tokens * format.size(kValues)),
                  placement_.allocate(routes.tokens * format.size(kWeights))};
  kernel.summed_values = result.values.get();
  kernel.summed_weights = reinterpret_cast<float*>(result.weights.get());
  ++calls_;
  meet({kernel.stream.job});
  move_rows(kernel, kernel.stream);
  return result;
}

void HighThroughput::meet(const Meet& meeting) const {
  launcher_.launch(meeting, launcher_.blocks(1), placement_.stream);
}

void HighThroughput::move_rows(const Kernel& kernel, const Streaming& stream) const {
  const int channels = stream.job.call.channels;
  const int warps = (channels - 1) / placement_.sms + 1;
  launcher_.launch(kernel, {(channels + warps - 1) / warps, warps}, placement_.stream);
  // The two modes share the RDMA buffer, and a low-latency call sends without asking first.
  if (launcher_.mesh().options().low_latency_mode && stream.job.context.groups > 1) {
    meet({.job = {stream.job.context, {}}, .is_closing = true});
  }
}

}  // namespace wheelhouse::ep::cuda
