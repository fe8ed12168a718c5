#include "fabric/agreement.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "core/complaints.hpp"
#include "core/error.hpp"

namespace wheelhouse::ep {
namespace {

constexpr char kDone = '+';
constexpr char kInvalid = '?';
constexpr char kFailed = '!';

}  // namespace

std::vector<std::string> gather_step(const AllGather& all_gather, int ranks,
                                     const std::function<std::string()>& step) {
  if (!all_gather) {
    return {step()};
  }
  std::string ours;
  try {
    ours = kDone + step();
  } catch (const InvalidArgument& error) {
    ours = text(kInvalid, error.what());
  } catch (const std::exception& error) {
    ours = text(kFailed, error.what());
  }
  std::vector<std::string> results = all_gather(ours);
  if (std::ssize(results) != ranks) {
    throw InvalidArgument("the group has ", results.size(), " ranks, not ", ranks);
  }
  for (size_t rank = 0; rank < results.size(); ++rank) {
    const bool is_done = results[rank].starts_with(kDone);
    const bool is_invalid = results[rank].starts_with(kInvalid);
    results[rank].erase(0, 1);
    if (is_invalid) {
      throw InvalidArgument("rank ", rank, ": ", results[rank]);
    }
    if (!is_done) {
      throw Failure("rank ", rank, ": ", results[rank]);
    }
  }
  return results;
}

Topology agree_on_options(const BufferOptions& options, const std::string& back_end,
                          const AllGather& all_gather) {
  const std::vector<std::string> settings = gather_step(all_gather, options.ranks, [&] {
    options.require_valid();
    return options.shared() + " " + back_end;
  });
  for (int rank = 1; rank < std::ssize(settings); ++rank) {
    require_same_settings(0, settings[0], rank, settings[rank]);
  }
  return options.topology();
}

std::string own_host(const BufferOptions& options) {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return options.host.empty() ? name.data() : options.host;
}

std::vector<std::string> gather_hosts(const BufferOptions& options, const AllGather& all_gather) {
  const Topology topology = options.topology();
  if (options.is_elastic) {
    std::vector<std::string> hosts(options.ranks);
    for (int rank = 0; rank < options.ranks; ++rank) {
      hosts[rank] = topology.group_of(rank) == topology.group_of(options.rank) ? own_host(options) : "";
    }
    return hosts;
  }
  std::vector<std::string> hosts = gather_step(all_gather, options.ranks, [&] { return own_host(options); });
  topology.require_groups_within(hosts);
  return hosts;
}

Mappings map_group(const BufferOptions& options, const AllGather& all_gather, Links& links,
                   const std::vector<std::string>& memories) {
  if (options.is_elastic) {
    return {};
  }
  const Topology topology = options.topology();
  const auto is_in_group = [&](int peer) {
    return peer != options.rank && topology.group_of(peer) == topology.group_of(options.rank);
  };
  // One character for each lane, and then the warning for the first that is not mapped.
  const std::vector<std::string> reports = gather_step(all_gather, options.ranks, [&] {
    std::string lanes(topology.lanes(), 'y');
    std::string warning;
    for (int peer = 0; peer < options.ranks; ++peer) {
      if (!is_in_group(peer)) {
        continue;
      }
      const bool is_allowed = std::ranges::count(options.unmapped_ranks, peer) == 0;
      if (const std::string obstacle =
              is_allowed ? links.map(peer, memories[peer]) : "unmapped_ranks says so";
          !obstacle.empty()) {
        lanes[topology.lane_of(peer)] = 'n';
        warning = warning.empty() ? complaints::unmapped_pair(options.rank, peer, obstacle) : warning;
      }
    }
    return lanes + warning;
  });
  Mappings mappings;
  for (int peer = 0; peer < options.ranks; ++peer) {
    if (mappings.warning.empty()) {
      mappings.warning = reports[peer].substr(topology.lanes());
    }
    if (is_in_group(peer) && reports[peer].at(topology.lane_of(options.rank)) == 'n') {
      links.unmap(peer);
    }
  }
  return mappings;
}

bool needs_network(const BufferOptions& options, const Mappings& mappings) {
  const bool avoids_mappings =
      options.low_latency_mode && !options.allow_nvlink_for_low_latency && options.ranks > 1;
  return options.ranks > options.nvl_group_size || mappings.has_unmapped_pair() || avoids_mappings;
}

FabricOptions fabric_options_among(const BufferOptions& options, const std::vector<std::string>& hosts) {
  FabricOptions fabric = options.fabric;
  const std::string& host = hosts[options.rank];
  const auto on_this_host = static_cast<int>(std::ranges::count(hosts, host));
  if (fabric.local_ranks == 1) {
    fabric.local_rank = static_cast<int>(std::count(hosts.begin(), hosts.begin() + options.rank, host));
    fabric.local_ranks = on_this_host;
  }
  fabric.is_single_host = fabric.is_single_host || on_this_host == options.ranks;
  return fabric;
}

std::unique_ptr<Transport> connect_all(const AllGather& all_gather, int ranks,
                                       const std::function<std::unique_ptr<Transport>()>& open) {
  std::unique_ptr<Transport> transport;
  const std::vector<std::string> addresses = gather_step(all_gather, ranks, [&] {
    transport = open();
    return transport->address();
  });
  gather_step(all_gather, ranks, [&] {
    transport->connect(all_gather ? addresses : std::vector<std::string>(ranks));
    return std::string();
  });
  return transport;
}

void connect_one(Transport& transport, int ranks, int peer, const std::string& address) {
  std::vector<std::string> addresses(ranks);
  addresses.at(peer) = address;
  transport.connect(addresses);
}

}  // namespace wheelhouse::ep
