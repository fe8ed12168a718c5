#pragma once

#include <mutex>
#include <string>
#include <vector>

namespace wheelhouse::ep::cuda::emulator {

/// What lies between a machine's GPUs and its NICs, and each use of it that CUDA leaves undefined.
class Interconnect {
 public:
  // Set these before any rank runs.
  bool has_peer_atomics = true;
  bool orders_remote_writes = true;

  void report(const std::string& violation) {
    const std::scoped_lock lock(mutex_);
    violations_.push_back(violation);
  }

  std::vector<std::string> violations() {
    const std::scoped_lock lock(mutex_);
    return violations_;
  }

 private:
  std::mutex mutex_;
  std::vector<std::string> violations_;
};

}  // namespace wheelhouse::ep::cuda::emulator
