#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/roster.hpp"
#include "fabric/options.hpp"

namespace wheelhouse::ep {

/// Runs a step of the set-up and gathers its results. If it throws on any rank, this throws on all of them,
/// so that none is left waiting for one that has given up. With no `all_gather`, it gives our own result
/// alone.
std::vector<std::string> gather_step(const AllGather& all_gather, int ranks,
                                     const std::function<std::string()>& step);

/// Collective. The ranks' topology, once they are seen to have valid options that agree. `back_end` has
/// further settings to agree on, as words of the form name=value.
Topology agree_on_options(const BufferOptions& options, const std::string& back_end,
                          const AllGather& all_gather);

std::string own_host(const BufferOptions& options);

/// Collective. Each rank's host, once no group is seen to span two. An elastic buffer knows only its group's.
std::vector<std::string> gather_hosts(const BufferOptions& options, const AllGather& all_gather);

struct Mappings {
  /// If some two ranks of one group, anywhere, have only the network between them: the first such pair, the
  /// cause and the cure.
  std::string warning;

  bool has_unmapped_pair() const { return !warning.empty(); }
};

/// Collective. Maps the `memories` of the other ranks of our group, where they can map ours too.
Mappings map_group(const BufferOptions& options, const AllGather& all_gather, Links& links,
                   const std::vector<std::string>& memories);

/// The same on all ranks.
bool needs_network(const BufferOptions& options, const Mappings& mappings);

/// `options.fabric`, with this rank's place on its host filled in.
FabricOptions fabric_options_among(const BufferOptions& options, const std::vector<std::string>& hosts);

/// Collective. Runs `open` on every rank, and connects the transports that it gives. With no
/// `all_gather`, the transport has room for `ranks` and knows of none.
std::unique_ptr<Transport> connect_all(const AllGather& all_gather, int ranks,
                                       const std::function<std::unique_ptr<Transport>()>& open);

/// Points the transport at a new process for one of its `ranks`.
void connect_one(Transport& transport, int ranks, int peer, const std::string& address);

}  // namespace wheelhouse::ep
