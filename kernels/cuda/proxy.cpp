#include "cuda/proxy.hpp"

#include <algorithm>

#include "cuda/host_word.hpp"
#include "fabric/agreement.hpp"

namespace wheelhouse::ep::cuda {

Proxy::Proxy(Runtime& runtime, const DeviceOptions& options, std::unique_ptr<Transport> transport,
             std::vector<int> peers, uint64_t* is_unreachable)
    : runtime_(runtime),
      options_(options),
      slots_(Memory::zeroed(runtime, MemoryKind::pinned, options.ring_commands * sizeof(Command))),
      tickets_(Memory::zeroed(runtime, MemoryKind::device, sizeof(uint64_t))),
      taken_(Memory::zeroed(runtime, MemoryKind::pinned, sizeof(uint64_t))),
      transport_(std::move(transport)),
      description_(transport_->describe()),
      peers_(std::move(peers)),
      is_unreachable_(is_unreachable),
      thread_([this](const std::stop_token& stop) { serve(stop); }) {}

CommandRing Proxy::ring() const {
  return {slots_.as<Command>(), tickets_.as<uint64_t>(), taken_.as<uint64_t>(), options_.ring_commands};
}

std::string Proxy::address() const {
  const std::scoped_lock lock(mutex_);
  return transport_->address();
}

std::optional<std::string> Proxy::failure(int peer) const {
  const std::scoped_lock lock(mutex_);
  return breakdown_ ? breakdown_ : transport_->failure(peer);
}

void Proxy::forgive(int peer) {
  const std::scoped_lock lock(mutex_);
  if (!breakdown_ && transport_->failure(peer)) {
    transport_->abandon(peer);
    write_word(is_unreachable_[peer], 0);
  }
}

bool Proxy::is_drained() const {
  const std::scoped_lock lock(mutex_);
  return breakdown_ || (is_ring_empty() && held_.empty() &&
                        std::ranges::all_of(peers_, [&](int peer) { return transport_->is_quiet(peer); }));
}

bool Proxy::is_drained_for(int peer) const {
  const std::scoped_lock lock(mutex_);
  return breakdown_ || (is_ring_empty() && !held_.contains(peer) && transport_->is_quiet(peer));
}

void Proxy::abandon(int peer) {
  const std::scoped_lock lock(mutex_);
  held_.erase(peer);
  transport_->abandon(peer);
}

void Proxy::connect(int ranks, int peer, const std::string& address) {
  const std::scoped_lock lock(mutex_);
  if (breakdown_) {
    throw Failure("", *breakdown_);
  }
  held_.erase(peer);
  connect_one(*transport_, ranks, peer, address);
  write_word(is_unreachable_[peer], 0);
}

bool Proxy::is_ring_empty() const { return read_word(next_slot().sequence) != *taken_.as<uint64_t>() + 1; }

Command& Proxy::next_slot() const {
  return slots_.as<Command>()[*taken_.as<uint64_t>() % options_.ring_commands];
}

void Proxy::serve(const std::stop_token& stop) {
  try {
    // A provider that copies from device memory does so in the calling thread's context.
    runtime_.make_current();
    for (auto last_work = std::chrono::steady_clock::now(); !stop.stop_requested();) {
      if (step()) {
        last_work = std::chrono::steady_clock::now();
      } else if (const auto idle = std::chrono::steady_clock::now() - last_work; idle < options_.host_spin) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(pause_after(idle));
      }
    }
  } catch (const std::exception& error) {
    const std::scoped_lock lock(mutex_);
    breakdown_ = error.what();
    for (const int peer : peers_) {
      write_word(is_unreachable_[peer], 1);
    }
  }
}

bool Proxy::step() {
  constexpr int commands_per_poll = 64;
  const std::scoped_lock lock(mutex_);
  uint64_t& taken = *taken_.as<uint64_t>();
  int commands = 0;
  for (; commands < commands_per_poll && read_word(next_slot().sequence) == taken + 1; ++commands) {
    if (const Command& command = next_slot(); command.is_after_quiet) {
      held_[command.peer].push_back(command);
    } else {
      post(command);
    }
    write_word(taken, taken + 1);
  }
  for (auto& [peer, signals] : held_) {
    if (transport_->is_quiet(peer)) {
      post(signals.front());
      signals.pop_front();
    }
  }
  std::erase_if(held_, [](const auto& entry) { return entry.second.empty(); });

  if (!transport_->poll()) {
    return commands > 0;
  }
  for (const int peer : peers_) {
    if (transport_->failure(peer)) {
      write_word(is_unreachable_[peer], 1);
    }
  }
  return true;
}

void Proxy::post(const Command& command) {
  transport_->write(command.peer, command.local_offset, command.remote_offset, command.size);
  if (command.amount != 0) {
    transport_->signal(command.peer, command.counter, command.amount);
  }
}

}  // namespace wheelhouse::ep::cuda
