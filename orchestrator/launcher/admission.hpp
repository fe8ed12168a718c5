#pragma once

#include <functional>

#include "launcher/launch_settings.hpp"
#include "os/descriptor.hpp"

namespace wheelhouse {

/// What one CUDA compiler is reckoned to take, for plans that are made before any has run.
constexpr uint64_t kCudaCompilerMemory = uint64_t{4} << 30;

/// What one compiler asks for, and then holds.
struct Claim {
  uint64_t expected = 0;
  uint64_t in_use = 0;
  int threads = 1;
  bool alone = false;
};

/// Whether `claim` may start beside those that are `running`. `free_memory` is the machine's at this moment.
bool may_start(const Claim& claim, const std::vector<Claim>& running, const LaunchSettings& settings,
               uint64_t free_memory);

/// The right to run one compiler. Each is a locked file in the build's folder, so there is no server, and the
/// claim of a launcher that dies is void at once.
class Admission {
 public:
  /// Waits for its turn. `claim` is asked again meanwhile, as estimates improve with each file that finishes.
  Admission(const LaunchSettings& settings, const std::function<Claim()>& claim);
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  ~Admission();

  /// Says how much the compiler holds now. Returns what all compilers hold.
  uint64_t update(uint64_t in_use);

 private:
  std::vector<Claim> other_claims() const;
  bool try_to_start(const LaunchSettings& settings);
  void publish();

  fs::path file_;
  Descriptor held_;
  Claim claim_;
};

/// The budget for `max_jobs: auto`: WHEELHOUSE_MEMORY, else most of what is free.
uint64_t memory_budget();

}  // namespace wheelhouse
