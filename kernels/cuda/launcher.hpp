#pragma once

#include <functional>

#include "cuda/mesh.hpp"

namespace wheelhouse::ep::cuda {

/// Where calls run, and where their results go.
struct Placement {
  Stream stream = nullptr;
  /// The most blocks of a dispatch or a combine. All ranks must agree on it.
  int sms = 20;
  /// Device memory for results and for a call's own use, aligned to 16 bytes. What is let go of must not be
  /// reused before the work that is on `stream` by then has finished, as with torch's allocator.
  std::function<Block(size_t)> allocate;
  /// Asked just before results would be taken from the shared pool, and so the moment to let go of old ones.
  std::function<bool()> may_use_pool = [] { return true; };
};

/// Starts a mesh's kernels, owns the tables that they work from, and turns what they report into exceptions.
class Launcher {
 public:
  explicit Launcher(const Mesh& mesh);

  const Mesh& mesh() const { return mesh_; }
  HostView& host() const { return *context_.host; }
  /// [ranks + groups, most_channels].
  int32_t* segment_counts() const { return segment_counts_; }
  Cursor* cursors() const { return cursors_; }

  Job job(const Call& call, Stream stream) const;
  void launch(const Kernel& kernel, Grid grid, Stream stream) const {
    mesh_.runtime().launch(kernel, grid, stream);
  }
  Grid blocks(int count) const { return {count, mesh_.device().warps_per_block}; }
  /// For a kernel that shares `tasks` out among its warps, spread over the whole GPU.
  Grid warps_for(int64_t tasks) const;

  /// Throws the gravest fault that a kernel has reported, if it is at least `least`, and forgets it.
  void throw_fault(Severity least = kBadInput) const;

  /// Spins until `is_done`, which the kernels' own deadlines bound. An interrupt cancels their waits.
  void await(Stream stream, const std::function<bool()>& is_done) const;
  void cancel_waits() const;

  /// Rewrites the low-latency way to a masked peer where it lies, so that captured graphs stay valid.
  void relink(int peer) const;

 private:
  template <typename Value>
  Value* keep(Memory memory) {
    return memories_.emplace_back(std::move(memory)).as<Value>();
  }
  void upload_tables();
  /// The next fault of that severity, in words, and forgets it.
  std::optional<std::string> take_fault(Severity severity) const;

  const Mesh& mesh_;
  std::vector<Memory> memories_;
  Context context_;
  int32_t* segment_counts_ = nullptr;
  Cursor* cursors_ = nullptr;
};

/// InvalidArgument unless the kernels can read the array in vectors of 16 bytes.
void require_aligned(const char* name, const void* array);

}  // namespace wheelhouse::ep::cuda
