#pragma once

#include <unistd.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace wheelhouse::ep {

struct FabricOptions {
  /// As libfabric names it: "cxi", "tcp;ofi_rxm", "shm". If empty: cxi where there is one, else tcp.
  std::string provider;
  /// A domain's name, such as "cxi2" or "lo". If empty, it is chosen by `local_rank` and `local_ranks`.
  std::string nic;
  /// This rank's place among those of its host.
  int local_rank = 0;
  int local_ranks = 1;
  /// Every rank is on this host, so providers that use IP bind to loopback.
  bool is_single_host = false;

  size_t most_in_flight = 256;
  /// One operation at a time to each peer.
  bool synchronous_writes = false;
  /// Order signals with FI_FENCE instead of holding them. A provider without that capability is refused.
  bool use_fences = false;
};

/// cxi sends a smaller write inside its command, for which the CPU must read the GPU's memory.
constexpr size_t kSmallestDeviceWrite = 320;

inline size_t page_size() { return sysconf(_SC_PAGESIZE); }
inline size_t whole_pages(size_t size) { return (size + page_size() - 1) / page_size() * page_size(); }

/// The one region that a rank exposes. It must outlive the transport. Host memory must be whole pages: under
/// CXI_FORK_SAFE, a forked child gets none of the pages that are registered.
struct FabricMemory {
  std::byte* data = nullptr;
  size_t size = 0;
  /// A CUDA device's ordinal; nothing for host memory.
  std::optional<int> device;
};

/// One-sided writes and signals between the regions of ranks. No call blocks, and nothing moves, in either
/// direction, unless someone calls `poll`. For one thread at a time. Errors are InvalidArgument or Failure.
/// It uses one NIC, and needs no remote CQ data.
class Transport {
 public:
  virtual ~Transport() = default;

  /// For people: the provider, the NIC and libfabric's version.
  virtual std::string describe() const = 0;
  /// Each way in which it is slower than it could be, with the cause and the cure.
  virtual std::vector<std::string> fall_backs() const { return {}; }

  /// Opaque bytes to hand to every peer.
  virtual std::string address() const = 0;
  /// Takes every rank's address, our own included, in rank order. It may be called again with as many: an
  /// empty address leaves its rank as it is, and any other drops all that was queued for that rank.
  virtual void connect(const std::vector<std::string>& addresses) = 0;

  /// Queues a write. The source must stay as it is until the peer has seen a later signal, or is quiet.
  virtual void write(int peer, size_t local_offset, size_t remote_offset, size_t size) = 0;
  /// Queues an atomic add to a 64-bit word. The peer sees it only after every earlier write to that peer.
  virtual void signal(int peer, size_t remote_offset, uint64_t amount) = 0;

  /// Posts what is queued and reads completions. Returns whether anything happened.
  virtual bool poll() = 0;
  /// Whether nothing is queued or in flight to this peer.
  virtual bool is_quiet(int peer) const = 0;

  /// Why an operation to this peer failed, if one did. All later ones to it are dropped, without delaying
  /// others.
  virtual std::optional<std::string> failure(int peer) const = 0;
  /// Drops what is queued for a peer that is given up on, and forgets its failure, so that it can be tried
  /// again. What is in flight to it can never starve the other peers.
  virtual void abandon(int peer) = 0;
};

/// Loads the site's libfabric. Without one, or in a build without USE_CXI, it throws a Failure that says so.
std::unique_ptr<Transport> open_transport(const FabricOptions& options, const FabricMemory& memory);

}  // namespace wheelhouse::ep
