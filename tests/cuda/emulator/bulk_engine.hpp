#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <vector>

namespace wheelhouse::ep::cuda::emulator {

/// One block's bulk copies. Each step happens as late as PTX allows, and shared memory is poisoned meanwhile,
/// so a missing wait gives wrong rows. A copy that the hardware would refuse is a std::logic_error.
class BulkEngine {
 public:
  explicit BulkEngine(size_t shared_bytes);

  std::byte* memory() { return memory_.data(); }
  int bytes() const { return static_cast<int>(memory_.size()); }

  void prepare(const uint64_t* barrier);
  void load(std::byte* to, const std::byte* from, int bytes, const uint64_t* barrier);
  /// False if no load has been started that would end the wait.
  bool try_await_load(const uint64_t* barrier, bool is_odd);

  void store(int thread, std::byte* to, const std::byte* from, int bytes);
  void commit(int thread);
  void await_reads(int thread, int batches_left);
  void await_stores(int thread);

  /// A block must not end before this holds.
  bool is_idle() const;

 private:
  struct Copy {
    std::byte* to = nullptr;
    const std::byte* from = nullptr;
    size_t bytes = 0;
  };
  struct Barrier {
    bool is_odd = false;
    Copy load;
  };
  struct Store {
    Copy copy;
    int batch = 0;
    /// Empty until shared memory has been read.
    std::vector<std::byte> data;
  };
  struct Stores {
    int batches = 0;
    std::deque<Store> pending;
  };

  void require_valid(const std::byte* shared, const std::byte* global, int bytes) const;

  std::vector<std::byte> memory_;
  std::map<const uint64_t*, Barrier> barriers_;
  std::map<int, Stores> stores_;
};

}  // namespace wheelhouse::ep::cuda::emulator
