#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace wheelhouse::ep {

/// Memory that processes of one host share. It has no name in any file system, so it goes with the last of
/// them. A peer opens it through the owner's /proc/PID/fd; where it may not, the pair uses the network.
class SharedMemory {
 public:
  /// How another process finds it.
  struct Ticket {
    int64_t process = 0;
    int64_t descriptor = -1;
    uint64_t size = 0;
    /// In another container, the same numbers may name something else.
    uint64_t nonce = 0;
  };

  /// Zeroed. Pages are taken only when they are touched.
  static std::shared_ptr<SharedMemory> create(size_t size);
  /// Null if this process may not, or cannot.
  static std::shared_ptr<SharedMemory> open(const Ticket& ticket);

  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  std::byte* data() const { return data_; }
  const Ticket& ticket() const { return ticket_; }
  /// Gives whole pages back to the system. They read as zero afterwards.
  void release(size_t offset, size_t size) const;

 private:
  SharedMemory() = default;
  bool map();

  Ticket ticket_;
  int descriptor_ = -1;
  std::byte* data_ = nullptr;
};

}  // namespace wheelhouse::ep
