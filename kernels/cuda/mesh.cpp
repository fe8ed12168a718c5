#include "cuda/mesh.hpp"

#include <algorithm>
#include <bit>
#include <random>

#include "core/error.hpp"

namespace wheelhouse::ep::cuda {
namespace {

constexpr int kMostProxies = 16;

/// In the place of an obstacle, where the user has chosen pinned memory.
constexpr const char* kChosen = "-";

std::string shared_settings(const DeviceOptions& device) {
  return text("device=cuda proxies=", device.proxies, " warps_per_block=", device.warps_per_block,
              " most_channels=", device.most_channels, " most_ring_bytes=", device.most_ring_bytes);
}

Layout agree_on_layout(const BufferOptions& options, const DeviceOptions& device,
                       const AllGather& all_gather) {
  const Topology topology = agree_on_options(options, shared_settings(device), all_gather);
  if (device.proxies < 1 || device.proxies > kMostProxies) {
    throw InvalidArgument("there can be 1 to ", kMostProxies, " proxies, not ", device.proxies);
  }
  if (device.warps_per_block < 1 || device.warps_per_block > kMostWarpsPerBlock || device.most_channels < 1) {
    throw InvalidArgument("a block has 1 to ", kMostWarpsPerBlock, " warps, and a call at least one channel");
  }
  return {topology, options.nvl_bytes, options.rdma_bytes, device.most_channels, device.most_ring_bytes};
}

}  // namespace

Mesh::Mesh(BufferOptions options, DeviceOptions device, const AllGather& all_gather)
    : options_(std::move(options)),
      device_(std::move(device)),
      layout_(agree_on_layout(options_, device_, all_gather)),
      mappings_(options_.ranks) {
  const std::vector<std::string> hosts = gather_hosts(options_, all_gather);
  const Mappings mappings = share_memory(all_gather);
  has_unmapped_pair_ = mappings.has_unmapped_pair();
  if (needs_network(options_, mappings)) {
    std::ranges::for_each(join_network(fabric_options_among(options_, hosts), all_gather), options_.warn);
  }
  if (has_unmapped_pair_) {
    options_.warn(mappings.warning);
  }
}

Memory Mesh::new_region(MemoryKind kind) const {
  Memory region = kind == MemoryKind::pinned ? Memory::pinned_pages(runtime(), layout_.size())
                                             : Memory(runtime(), kind, layout_.size());
  for (const Extent counters : layout_.counters()) {
    region.clear(counters);
  }
  return region;
}

Mappings Mesh::share_memory(const AllGather& all_gather) {
  std::vector<std::string> tickets = gather_step(all_gather, options_.ranks, [&] {
    if (!std::has_single_bit(device_.ring_commands)) {
      throw InvalidArgument("a ring's size must be a power of two, not ", device_.ring_commands);
    }
    runtime_ = device_.open_runtime();
    runtime().make_current();
    free_memory_set_aside();
    network_region_ = region_ = new_region(MemoryKind::device);
    export_.emplace(runtime(), region_.block(), std::min(options_.timeout, kLongestShutdown));
    is_unreachable_ = Memory::zeroed(runtime(), MemoryKind::pinned, options_.ranks * sizeof(uint64_t));
    const uint64_t nonce = uint64_t{std::random_device()()} << 32;
    return std::string(reinterpret_cast<const char*>(&nonce), sizeof(nonce)) + export_->ticket();
  });
  std::memcpy(&identity_, tickets[0].data(), sizeof(identity_));
  for (std::string& ticket : tickets) {
    ticket.erase(0, sizeof(identity_));
  }
  mappings_[rank()] = region_.block();
  return map_group(options_, all_gather, *this, tickets);
}

std::string Mesh::map(int peer, const std::string& memory) {
  // Only in an elastic buffer is this known by now, and may it differ from rank to rank.
  if (network_region_.kind() == MemoryKind::pinned) {
    return "one of them keeps its messages in pinned host memory; let both send straight from the GPU";
  }
  Mapping mapping = map_exported(runtime(), memory);
  mappings_[peer] = std::move(mapping.memory);
  return mapping.obstacle;
}

std::unique_ptr<Transport> Mesh::open_transport(const FabricOptions& fabric) const {
  return options_.open_fabric(fabric,
                              network_region_.kind() == MemoryKind::device
                                  ? FabricMemory{network_region_.as(), layout_.size(), runtime().device()}
                                  : FabricMemory{network_region_.as(), whole_pages(layout_.size()), {}});
}

std::string Mesh::obstacle_to_gpu_direct(const FabricOptions& fabric) const {
  if (!device_.allow_device_registration) {
    return kChosen;
  }
  // A flush from the host is no help to a kernel that has seen the signal already.
  if (!runtime().orders_remote_writes()) {
    return "the GPU does not order a NIC's writes for a running kernel "
           "(cudaDevAttrGPUDirectRDMAWritesOrdering); use GPUs that do";
  }
  // Only trying shows whether the provider, the driver and the NIC can register GPU memory together.
  try {
    open_transport(fabric);
    return "";
  } catch (const Failure& error) {
    return text(error.what(), ". GPU memory needs a libfabric that is built with CUDA");
  }
}

std::vector<std::string> Mesh::join_network(const FabricOptions& fabric, const AllGather& all_gather) {
  const std::vector<std::string> obstacles =
      gather_step(all_gather, options_.ranks, [&] { return obstacle_to_gpu_direct(fabric); });
  gather_step(all_gather, options_.ranks, [&] {
    if (!std::ranges::all_of(obstacles, &std::string::empty)) {
      network_region_ = new_region(MemoryKind::pinned);
    }
    return std::string();
  });

  std::vector<std::string> fall_backs;
  for (int index = 0; index < device_.proxies; ++index) {
    std::unique_ptr<Transport> transport =
        connect_all(all_gather, options_.ranks, [&] { return open_transport(fabric); });
    fall_backs = transport->fall_backs();
    gather_step(all_gather, options_.ranks, [&] {
      std::vector<int> peers;
      for (int peer = 0; peer < options_.ranks; ++peer) {
        if (proxy_index(peer) == index) {
          peers.push_back(peer);
        }
      }
      proxies_.push_back(std::make_unique<Proxy>(runtime(), device_, std::move(transport), peers,
                                                 is_unreachable_.as<uint64_t>()));
      return std::string();
    });
  }

  const auto first = std::ranges::find_if(
      obstacles, [](const std::string& each) { return !each.empty() && each != kChosen; });
  if (first != obstacles.end()) {
    fall_backs.push_back(
        text("the network's data goes through pinned host memory, which is slower, because on ", "rank ",
             options_.is_elastic ? rank() : first - obstacles.begin(), " ", *first,
             ". WHEELHOUSE_EP_GPU_DIRECT=0 takes this path without a warning"));
  }
  return fall_backs;
}

Card Mesh::card() const {
  Card card{rank(), text(options_.shared(), " ", shared_settings(device_)), own_host(options_),
            export_->ticket()};
  for (const auto& proxy : proxies_) {
    card.addresses.push_back(proxy->address());
  }
  return card;
}

void Mesh::link(int peer, const Card& theirs) {
  if (Proxy* proxy = proxy_for(peer)) {
    proxy->connect(options_.ranks, peer, theirs.addresses[proxy_index(peer)]);
  }
  for (const Extent counters : counters_of_pair(layout_, peer)) {
    network_region_.clear(counters);
  }
}

void Mesh::unlink(int peer) {
  runtime().synchronize();
  if (Proxy* proxy = proxy_for(peer)) {
    const auto deadline = std::chrono::steady_clock::now() + options_.longest_parting();
    while (!proxy->is_drained_for(peer) && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    }
    proxy->abandon(peer);
  }
}

// The same at both ends. It goes by groups, as a dispatch's peers are all in one lane.
int Mesh::proxy_index(int peer) const {
  return (topology().group_of(rank()) + topology().group_of(peer)) % device_.proxies;
}

Proxy* Mesh::proxy_for(int peer) const {
  return proxies_.empty() ? nullptr : proxies_[proxy_index(peer)].get();
}

Link Mesh::network_link_to(int peer) const {
  // An elastic buffer without a network has no way at all to a rank that is not connected.
  return {peer, nullptr, network_region_.as(), proxies_.empty() ? CommandRing() : proxy_for(peer)->ring()};
}

Link Mesh::link_to(int peer) const {
  return mappings_[peer] ? Link{peer, mappings_[peer].get(), region_.as(), {}} : network_link_to(peer);
}

// All low-latency state must lie in one RDMA buffer, since zeroing that is a restart. If that is pinned, our
// group cannot map it. Each call waits for the network then in any case.
Link Mesh::low_latency_link_to(int peer) const {
  if (peer == rank()) {
    return {peer, network_region_.as(), network_region_.as(), {}};
  }
  const bool avoids_mappings =
      network_region_.kind() == MemoryKind::pinned || !options_.allow_nvlink_for_low_latency;
  return avoids_mappings && options_.low_latency_mode ? network_link_to(peer) : link_to(peer);
}

std::string Mesh::describe_network() const {
  return proxies_.empty() ? ""
                          : text(proxies_[0]->describe(), network_region_.kind() == MemoryKind::device
                                                              ? ", from GPU memory"
                                                              : ", through pinned memory");
}

}  // namespace wheelhouse::ep::cuda
