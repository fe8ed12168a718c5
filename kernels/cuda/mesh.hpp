#pragma once

#include "cuda/exported_memory.hpp"
#include "cuda/proxy.hpp"
#include "fabric/agreement.hpp"

namespace wheelhouse::ep::cuda {

/// This rank's region on its GPU, and a way to that of every other rank: CUDA IPC in its group, else the
/// network.
class Mesh final : public Links {
 public:
  /// Collective, unless it is elastic. Whatever goes wrong on one rank is thrown on all.
  Mesh(BufferOptions options, DeviceOptions device, const AllGather& all_gather);

  const BufferOptions& options() const { return options_; }
  const DeviceOptions& device() const { return device_; }
  Runtime& runtime() const { return *runtime_; }
  const Topology& topology() const { return layout_.topology(); }
  const Layout& layout() const { return layout_; }
  int rank() const { return options_.rank; }
  /// The same on all ranks, and different for every mesh.
  uint64_t identity() const { return identity_; }
  bool has_unmapped_pair() const { return has_unmapped_pair_; }

  const Memory& region() const { return region_; }
  /// What the network reads and writes: `region`, or a twin of it in pinned memory.
  const Memory& network_region() const { return network_region_; }

  /// Both ends of a pair choose the same path.
  Link link_to(int peer) const;
  Link low_latency_link_to(int peer) const;

  const std::vector<std::unique_ptr<Proxy>>& proxies() const { return proxies_; }
  /// Null if there is no network.
  Proxy* proxy_for(int peer) const;
  const uint64_t* is_unreachable() const { return is_unreachable_.as<uint64_t>(); }
  /// For people; empty if there is no network.
  std::string describe_network() const;

  Card card() const override;
  void link(int peer, const Card& theirs) override;
  void unlink(int peer) override;
  std::string map(int peer, const std::string& memory) override;
  void unmap(int peer) override { mappings_[peer].reset(); }

 private:
  Memory new_region(MemoryKind kind) const;
  Mappings share_memory(const AllGather& all_gather);
  std::unique_ptr<Transport> open_transport(const FabricOptions& fabric) const;
  std::string obstacle_to_gpu_direct(const FabricOptions& fabric) const;
  /// Returns its fall-backs.
  std::vector<std::string> join_network(const FabricOptions& fabric, const AllGather& all_gather);
  int proxy_index(int peer) const;
  Link network_link_to(int peer) const;

  BufferOptions options_;
  DeviceOptions device_;
  Layout layout_;
  std::shared_ptr<Runtime> runtime_;
  uint64_t identity_ = 0;
  bool has_unmapped_pair_ = false;
  /// Before all other memory, so that we have let go of the region and closed our mappings when it waits for
  /// the peers.
  std::optional<ExportedMemory> export_;
  Memory region_;
  Memory network_region_;
  Memory is_unreachable_;
  /// By rank; null where the path is the network.
  std::vector<Block> mappings_;
  /// After the memory, so that they stop first.
  std::vector<std::unique_ptr<Proxy>> proxies_;
};

}  // namespace wheelhouse::ep::cuda
