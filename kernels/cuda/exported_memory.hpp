#pragma once

#include <chrono>
#include <memory>
#include <string>

#include "cuda/runtime.hpp"

// CUDA leaves it undefined what happens when memory is freed before another process has closed its mapping,
// and has no way to ask. So a rank that maps memory stays connected to a local socket of the owner's until it
// has closed the mapping, or has died. The socket has no name in any file system, and carries no data.

namespace wheelhouse::ep::cuda {

/// Device memory that other ranks of this host may map. It is kept for as long as any of them has.
class ExportedMemory {
 public:
  ExportedMemory(Runtime& runtime, Block memory, std::chrono::milliseconds patience);
  ExportedMemory(const ExportedMemory&) = delete;
  ExportedMemory& operator=(const ExportedMemory&) = delete;
  /// Waits up to `patience` for the mappings to be closed. If some are not, or if this process still
  /// holds some of the memory, it is set aside.
  ~ExportedMemory();

  /// Opaque bytes for `map_exported`.
  std::string ticket() const;

  struct Loan;

 private:
  std::unique_ptr<Loan> loan_;
  std::chrono::milliseconds patience_;
};

struct Mapping {
  /// Null if it cannot be mapped, or could not be used safely.
  Block memory;
  /// Why not, and the cure.
  std::string obstacle;
};

Mapping map_exported(Runtime& runtime, const std::string& ticket);

/// Lets go of the memory that was set aside, as far as nothing maps or holds it any more.
void free_memory_set_aside();

}  // namespace wheelhouse::ep::cuda
