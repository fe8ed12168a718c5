#include "cpu/waiting.hpp"

#include <thread>

#include "core/complaints.hpp"
#include "core/error.hpp"

namespace wheelhouse::ep {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::microseconds;
using std::chrono::milliseconds;

constexpr milliseconds kCheckInterval(20);

// Yielding at once matters where ranks outnumber cores, and costs little where they do not.
void relax(Clock::duration idle) {
  if (idle < milliseconds(2)) {
    std::this_thread::yield();
  } else {
    std::this_thread::sleep_for(std::min<Clock::duration>(idle / 32, milliseconds(1)));
  }
}

LostPeers unreachable_among(const Mesh& mesh, const std::vector<int>& peers) {
  LostPeers lost;
  if (Network* network = mesh.network()) {
    network->use([&](const Transport& transport) {
      for (const int peer : peers) {
        if (const auto cause = transport.failure(peer)) {
          lost[peer] = complaints::unreachable(peer, *cause);
        }
      }
    });
  }
  return lost;
}

/// Also when the counter has wrapped on the way.
bool has_reached(uint64_t counter, uint64_t target) { return static_cast<int64_t>(counter - target) >= 0; }

LostPeers await_each(Mesh& mesh, milliseconds timeout, std::vector<int> peers,
                     const std::function<bool(int)>& is_done) {
  LostPeers lost;
  while (!peers.empty()) {
    lost.merge(drive(mesh, timeout, [&](Pass& pass) {
      pass.has_progressed = std::erase_if(peers, is_done) > 0;
      pass.awaited = peers;
    }));
    std::erase_if(peers, [&](int peer) { return lost.contains(peer); });
  }
  return lost;
}

}  // namespace

LostPeers drive(Mesh& mesh, milliseconds timeout, const std::function<void(Pass&)>& work) {
  auto last_progress = Clock::now();
  auto last_activity = last_progress;
  auto last_check = last_progress;
  for (Pass pass;;) {
    pass.has_progressed = false;
    pass.awaited.clear();
    // Read before the pass: if we were the ones that were stopped for long, the peers get one more look.
    const auto now = Clock::now();
    const bool has_moved =
        mesh.network() != nullptr && mesh.network()->use([](Transport& each) { return each.poll(); });
    work(pass);
    if (!pass.has_progressed && pass.awaited.empty()) {
      return {};
    }
    last_progress = pass.has_progressed ? Clock::now() : last_progress;
    last_activity = pass.has_progressed || has_moved ? now : last_activity;

    if (now - last_check > kCheckInterval) {
      last_check = now;
      mesh.options().check_interrupt();
      if (LostPeers lost = unreachable_among(mesh, pass.awaited); !pass.has_progressed && !lost.empty()) {
        return lost;
      }
    }
    if (now - last_progress > timeout) {
      LostPeers lost;
      for (const int peer : pass.awaited) {
        lost[peer] = complaints::no_answer(peer, timeout);
      }
      return lost;
    }
    if (!pass.has_progressed && !has_moved) {
      relax(now - last_activity);
    }
  }
}

void throw_if_lost(const Mesh& mesh, const LostPeers& lost, const Call& call) {
  std::string causes;
  for (const auto& [peer, cause] : lost) {
    causes += (causes.empty() ? "" : "; ") + cause;
  }
  if (!lost.empty()) {
    throw Failure("rank ", mesh.rank(), ", in ", call.describe(), ": ", causes);
  }
}

LostPeers await_handshakes(Mesh& mesh, milliseconds timeout, std::vector<int> peers,
                           const std::function<Handshake(int)>& handshake_with) {
  return await_each(mesh, timeout, std::move(peers), [&](int peer) {
    const Handshake handshake = handshake_with(peer);
    return has_reached(mesh.counter(handshake.theirs).load(std::memory_order_acquire),
                       mesh.counter(handshake.ours).load(std::memory_order_relaxed));
  });
}

LostPeers await_quiet(Mesh& mesh, milliseconds timeout, std::vector<int> peers) {
  return await_each(mesh, timeout, std::move(peers), [&](int peer) {
    return mesh.network() == nullptr ||
           mesh.network()->use([&](const Transport& each) { return each.is_quiet(peer); });
  });
}

}  // namespace wheelhouse::ep
