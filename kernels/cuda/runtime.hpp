#pragma once

#include <memory>
#include <optional>
#include <string>

#include "cuda/kernels.hpp"

namespace wheelhouse::ep::cuda {

/// A cudaStream_t.
using Stream = void*;

/// Pinned memory is on the host, and kernels reach it at the same address.
enum class MemoryKind { device, pinned };

struct Grid {
  int blocks = 1;
  int warps = 1;
};

/// All that the host code asks of CUDA, for one device. The tests put an emulator behind it. Errors are
/// Failures.
class Runtime {
 public:
  virtual ~Runtime() = default;

  virtual int device() const = 0;
  virtual int multiprocessors() const = 0;
  /// Each thread must call it before any of the functions below.
  virtual void make_current() = 0;

  /// Uninitialised. Letting go of it waits for the device.
  virtual Block allocate(MemoryKind kind, size_t size) = 0;
  // These two are for device memory only, and have finished when they return.
  virtual void clear(std::byte* memory, size_t size) = 0;
  virtual void upload(std::byte* memory, const void* source, size_t size) = 0;

  /// Opaque bytes, with which another rank of this host can map a whole device allocation.
  virtual std::string share(const Block& memory) = 0;
  /// Null if that is not possible.
  virtual Block map(const std::string& shared) = 0;
  /// Whether there are native atomics between this GPU and the one that has that memory; nothing if there is
  /// no telling.
  virtual std::optional<bool> has_atomics_with(const std::string& shared) = 0;
  /// Whether a running kernel sees a NIC's writes to this GPU's memory in the order in which they arrived.
  virtual bool orders_remote_writes() = 0;

  virtual void launch(const Kernel& kernel, Grid grid, Stream stream) = 0;
  /// Whether launches to the stream are being recorded in a graph.
  virtual bool is_capturing(Stream stream) = 0;
  virtual bool is_idle(Stream stream) = 0;
  /// Waits for every stream.
  virtual void synchronize() = 0;
};

/// Why this process cannot use the back end; empty if it can.
std::string why_unavailable();

/// Whether this build has GPU code.
bool has_kernels();

std::shared_ptr<Runtime> open_runtime(int device);

}  // namespace wheelhouse::ep::cuda
