#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "core/layout.hpp"
#include "cpu/network.hpp"
#include "cpu/result_pool.hpp"
#include "fabric/agreement.hpp"

namespace wheelhouse::ep {

enum class Path { shared_memory, network };

struct Traffic {
  uint64_t shared_memory_bytes = 0;
  uint64_t network_bytes = 0;
};

/// This rank's region, and a way to that of every other rank: shared memory in its group, else the network.
class Mesh final : public Links {
 public:
  /// Collective, unless it is elastic. Whatever goes wrong on one rank is thrown on all.
  Mesh(BufferOptions options, const AllGather& all_gather);
  Mesh(const Mesh&) = delete;
  Mesh& operator=(const Mesh&) = delete;

  const BufferOptions& options() const { return options_; }
  const Topology& topology() const { return topology_; }
  const Layout& layout() const { return layout_; }
  int rank() const { return options_.rank; }
  int group() const { return topology_.group_of(rank()); }
  int lane() const { return topology_.lane_of(rank()); }
  /// The same on all ranks, and different for every mesh.
  uint64_t identity() const { return identity_; }

  ResultPool& results() { return *results_; }
  /// Our own region.
  Block region() const { return {memories_[rank()], local(0)}; }
  std::byte* local(size_t offset) const { return remote(rank(), offset); }
  /// Only for a peer whose path is shared memory.
  std::byte* remote(int peer, size_t offset) const { return memories_[peer]->data() + offset; }
  std::atomic_ref<uint64_t> counter(size_t offset) const { return counter_at(local(offset)); }

  /// Both ends of a pair give the same answer.
  Path path_to(int peer) const { return memories_[peer] ? Path::shared_memory : Path::network; }
  Path low_latency_path_to(int peer) const;
  bool has_unmapped_pair() const { return has_unmapped_pair_; }

  /// Where to put bytes that are for the peer's `destination`: there itself, or in our own `staging`.
  std::byte* place_for(int peer, Path path, size_t destination, size_t staging) const {
    return path == Path::network ? local(staging) : remote(peer, destination);
  }
  /// Sends what was put at `place_for`.
  void deliver(int peer, Path path, size_t destination, size_t staging, size_t size);
  /// Adds to one of the peer's counters, once all that was delivered by this path is there.
  void signal(int peer, Path path, size_t counter, uint64_t amount);

  /// Null if no pair needs one.
  Network* network() const { return network_.get(); }
  /// What we have sent to each rank.
  const std::vector<Traffic>& traffic() const { return traffic_; }

  Card card() const override;
  void link(int peer, const Card& theirs) override;
  void unlink(int peer) override;
  std::string map(int peer, const std::string& memory) override;
  void unmap(int peer) override { memories_[peer].reset(); }

 private:
  static std::atomic_ref<uint64_t> counter_at(std::byte* address) {
    return std::atomic_ref(*reinterpret_cast<uint64_t*>(address));
  }

  Mappings share_memory(const AllGather& all_gather);
  std::string ticket() const;

  BufferOptions options_;
  Topology topology_;
  Layout layout_;
  uint64_t identity_ = 0;
  /// By rank; null where the path is the network.
  std::vector<std::shared_ptr<SharedMemory>> memories_;
  bool has_unmapped_pair_ = false;
  std::shared_ptr<ResultPool> results_;
  std::vector<Traffic> traffic_;
  /// After the memory, so that it closes first.
  std::unique_ptr<Network> network_;
};

}  // namespace wheelhouse::ep
