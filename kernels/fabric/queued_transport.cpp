#include <algorithm>
#include <deque>
#include <set>
#include <unordered_map>

#include "core/error.hpp"
#include "fabric/endpoint.hpp"

// On cxi a signal can overtake the writes before it, and completions come in any order. So a signal is held
// until the oldest unfinished write to its peer is a later one. Counting completions would release it too
// early.

namespace wheelhouse::ep {
namespace {

struct Request {
  /// Writes are numbered for each peer. A signal has the number of the first write after it.
  uint64_t number = 0;
  size_t remote_offset = 0;
  /// Nothing for a signal.
  std::optional<size_t> local_offset;
  /// Bytes to write, or the amount to add.
  uint64_t quantity = 0;
};

struct Peer {
  Remote remote;
  std::deque<Request> ready;
  std::deque<Request> held_signals;
  std::set<uint64_t> unfinished_writes;
  uint64_t next_write = 0;
  size_t in_flight = 0;
  std::optional<std::string> failure;
};

/// The provider owns `context` until it reports the completion, even if we have stopped caring.
struct Posted {
  std::unique_ptr<fi_context2> context;
  /// Null once the peer is abandoned.
  Peer* peer;
  Request request;
};

class QueuedTransport : public Transport {
 public:
  QueuedTransport(const Libfabric& library, const FabricOptions& options, const FabricMemory& memory)
      : options_(options), local_size_(memory.size), endpoint_(library, options, memory) {}

  std::string describe() const override { return endpoint_.describe(); }
  std::vector<std::string> fall_backs() const override { return endpoint_.fall_backs(); }
  std::string address() const override { return endpoint_.address(); }

  void connect(const std::vector<std::string>& addresses) override {
    if (peers_.empty()) {
      peers_.resize(addresses.size());
    }
    for (size_t rank = 0; rank < peers_.size(); ++rank) {
      if (const std::string& address = addresses.at(rank); !address.empty()) {
        if (!remotes_.contains(address)) {
          remotes_.emplace(address, endpoint_.add_remote(address));
        }
        give_up(peers_[rank], std::nullopt);
        peers_[rank].remote = remotes_.at(address);
      }
    }
    // Each peer has a share of its own, so that one that stalls delays no other.
    const size_t others = std::max<size_t>(peers_.size(), 2) - 1;
    most_per_peer_ = options_.synchronous_writes ? 1 : std::max<size_t>(options_.most_in_flight / others, 1);
  }

  // Ranges are checked here because some providers report a write outside the region as a success.
  void write(int rank, size_t local_offset, size_t remote_offset, size_t size) override {
    Peer& peer = peer_at(rank);
    require_within(local_offset, size, local_size_);
    require_within(remote_offset, size, peer.remote.size);
    for (size_t done = 0; done < size && !peer.failure;) {
      const size_t piece = std::min(size - done, endpoint_.largest_write());
      peer.unfinished_writes.insert(peer.next_write);
      peer.ready.push_back({peer.next_write++, remote_offset + done, local_offset + done, piece});
      done += piece;
    }
  }

  void signal(int rank, size_t remote_offset, uint64_t amount) override {
    Peer& peer = peer_at(rank);
    require_within(remote_offset, sizeof(amount), peer.remote.size);
    if (remote_offset % sizeof(amount) != 0) {
      throw InvalidArgument("a signal's offset must be a multiple of 8, not ", remote_offset);
    }
    if (!peer.failure) {
      (options_.use_fences ? peer.ready : peer.held_signals)
          .push_back({peer.next_write, remote_offset, {}, amount});
    }
  }

  bool poll() override {
    const std::vector<Completion> completions = endpoint_.read_completions();
    for (const Completion& completion : completions) {
      complete(completion);
    }
    bool has_posted = false;
    // Each peer is first in turn, in case the cap is what limits them.
    for (size_t step = 0; step < peers_.size(); ++step) {
      has_posted = post(peers_[(first_peer_ + step) % peers_.size()]) || has_posted;
    }
    first_peer_ += has_posted ? 1 : 0;
    return has_posted || !completions.empty();
  }

  bool is_quiet(int rank) const override {
    const Peer& peer = peers_.at(rank);
    return peer.ready.empty() && peer.held_signals.empty() && peer.in_flight == 0;
  }

  std::optional<std::string> failure(int rank) const override { return peers_.at(rank).failure; }

  void abandon(int rank) override { give_up(peer_at(rank), std::nullopt); }

 private:
  static void require_within(size_t offset, size_t size, size_t region) {
    if (offset > region || size > region - offset) {
      throw InvalidArgument("the ", size, " bytes at ", offset, " are not within a region of ", region);
    }
  }

  Peer& peer_at(int rank) {
    if (rank < 0 || rank >= std::ssize(peers_)) {
      throw InvalidArgument("there is no rank ", rank, " among the ", peers_.size(), " that are connected");
    }
    return peers_[rank];
  }

  bool post(Peer& peer) {
    while (!peer.held_signals.empty() &&
           (peer.unfinished_writes.empty() ||
            *peer.unfinished_writes.begin() >= peer.held_signals.front().number)) {
      peer.ready.push_front(peer.held_signals.front());
      peer.held_signals.pop_front();
    }
    bool has_posted = false;
    while (!peer.ready.empty() && peer.in_flight < most_per_peer_ && in_flight_ < options_.most_in_flight) {
      const Request request = peer.ready.front();
      auto context = std::make_unique<fi_context2>();
      const ssize_t status = request.local_offset
                                 ? endpoint_.write(peer.remote, *request.local_offset, request.remote_offset,
                                                   request.quantity, context.get())
                                 : endpoint_.add(peer.remote, request.remote_offset, request.quantity,
                                                 options_.use_fences, context.get());
      if (status == -FI_EAGAIN) {
        break;
      }
      if (status < 0) {
        give_up(peer, endpoint_.explain(status));
        return true;
      }
      peer.ready.pop_front();
      ++peer.in_flight;
      ++in_flight_;
      const fi_context2* key = context.get();
      posted_.emplace(key, Posted{std::move(context), &peer, request});
      has_posted = true;
    }
    return has_posted;
  }

  void complete(const Completion& completion) {
    const auto entry = posted_.extract(completion.context);
    Peer* peer = entry ? entry.mapped().peer : nullptr;
    if (peer == nullptr) {
      return;
    }
    --peer->in_flight;
    --in_flight_;
    if (!completion.error.empty()) {
      give_up(*peer, completion.error);
    } else if (entry.mapped().request.local_offset) {
      peer->unfinished_writes.erase(entry.mapped().request.number);
    }
  }

  /// The held signals go too: they would announce data that never came.
  void give_up(Peer& peer, std::optional<std::string> failure) {
    for (auto& [context, posted] : posted_) {
      posted.peer = posted.peer == &peer ? nullptr : posted.peer;
    }
    in_flight_ -= peer.in_flight;
    peer = {.remote = peer.remote, .failure = std::move(failure)};
  }

  FabricOptions options_;
  size_t local_size_;
  std::vector<Peer> peers_;
  /// By address. None is ever removed, as operations to a dead peer may never complete.
  std::unordered_map<std::string, Remote> remotes_;
  size_t most_per_peer_ = 1;
  size_t in_flight_ = 0;
  size_t first_peer_ = 0;
  std::unordered_map<const fi_context2*, Posted> posted_;
  /// After the contexts, so that it closes while they are still there.
  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Transport> open_transport_on(const Libfabric& library, const FabricOptions& options,
                                             const FabricMemory& memory) {
  if (options.most_in_flight == 0) {
    throw InvalidArgument("at least one operation must be allowed in flight");
  }
  return std::make_unique<QueuedTransport>(library, options, memory);
}

}  // namespace wheelhouse::ep
