#pragma once

#include <deque>
#include <map>
#include <mutex>
#include <thread>

#include "cuda/memory.hpp"
#include "cuda/options.hpp"
#include "fabric/transport.hpp"

namespace wheelhouse::ep::cuda {

/// A thread that takes a GPU's commands from a ring and posts them through a transport of its own. It empties
/// the ring whatever the peers do, so one that stalls delays no other; the protocol bounds what can pile up.
class Proxy {
 public:
  /// It sets `is_unreachable[peer]`, in pinned memory, for those of `peers` that the network has lost.
  Proxy(Runtime& runtime, const DeviceOptions& options, std::unique_ptr<Transport> transport,
        std::vector<int> peers, uint64_t* is_unreachable);

  CommandRing ring() const;
  std::string describe() const { return description_; }
  std::string address() const;

  std::optional<std::string> failure(int peer) const;
  /// Lets a peer that was lost be tried again.
  void forgive(int peer);
  /// Whether every command so far has been carried out, or dropped with its peer.
  bool is_drained() const;
  /// The same for the commands to one peer.
  bool is_drained_for(int peer) const;

  // No kernel may be sending to the peer during these two.

  /// Drops all that waits for the peer.
  void abandon(int peer);
  void connect(int ranks, int peer, const std::string& address);

 private:
  void serve(const std::stop_token& stop);
  bool step();
  void post(const Command& command);
  Command& next_slot() const;
  bool is_ring_empty() const;

  Runtime& runtime_;
  DeviceOptions options_;
  Memory slots_;
  Memory tickets_;
  Memory taken_;
  std::unique_ptr<Transport> transport_;
  std::string description_;
  std::vector<int> peers_;
  uint64_t* is_unreachable_;

  mutable std::mutex mutex_;
  /// By peer: signals that wait for it to be quiet.
  std::map<int, std::deque<Command>> held_;
  /// Why the transport as a whole has failed.
  std::optional<std::string> breakdown_;
  /// Last, so that it stops first.
  std::jthread thread_;
};

}  // namespace wheelhouse::ep::cuda
