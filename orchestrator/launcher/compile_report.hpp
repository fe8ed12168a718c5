#pragma once

#include "launcher/ccache.hpp"
#include "launcher/gpu_report.hpp"
#include "launcher/history.hpp"
#include "launcher/journal.hpp"

namespace wheelhouse {

/// What the compilers of one build did.
struct CompileReport {
  CacheLookups cuda;
  CacheLookups host;
  GpuReport gpus;
  /// The slowest first.
  std::vector<CompileCost> compiled;
  std::vector<std::string> divisible;
  std::vector<std::string> retried;
  std::vector<std::string> killed;
  size_t failed = 0;
  size_t stood_in = 0;
  uint64_t peak_memory = 0;
  /// Why ccache could not be installed.
  std::string install_failure;
  /// Such as -march=native. Empty if no compiler got one.
  std::string native_cpu_flag;

  static CompileReport read(const Journal& journal);

  /// Whether another attempt would have less to do.
  bool made_progress() const { return cuda.stored + host.stored > 0 || gpus.stored_a_step(); }

  /// Lines for people. None if nothing was compiled or looked up.
  std::vector<std::string> summary() const;
  /// Why the cache did not do its job, if it did not. `has_cuda` says that the build is known to run nvcc.
  std::optional<std::string> cache_warning(bool has_cuda) const;
};

/// Why a build is likely to run out of this much memory, by what its files took before. `max_jobs` is nothing
/// for `auto`.
std::optional<std::string> memory_warning(const CompileHistory& history, std::optional<int> max_jobs,
                                          uint64_t memory);

}  // namespace wheelhouse
