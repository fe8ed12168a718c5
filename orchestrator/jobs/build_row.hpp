#pragma once

#include "jobs/built.hpp"
#include "jobs/compilers.hpp"
#include "launcher/ptx_comparison.hpp"
#include "plan/plan.hpp"

namespace wheelhouse {

struct BuildOptions {
  /// Build even if this machine has a finished build of the same fingerprint.
  bool force = false;
  CompileOptions compile;
  /// What an earlier plan found, if the build has to be of that. Either may be empty.
  std::string revision;
  std::string fingerprint;
};

/// Whether this host can build the row. If not, it says why.
bool can_build_here(const Row& row);

/// Builds and audits a row, and leaves the result in the default folder for built wheels.
Built build_row(const Config& config, const ResolvedRow& resolved, Sources& sources,
                const BuildOptions& options);

/// Runs the row's builder only to compile the shard's files into the cache.
void compile_shard(const Config& config, const ResolvedRow& resolved, Sources& sources,
                   const CompileOptions& options);

/// Runs the row's builder only to compare each CUDA file's machine code with and without `ptx_from`.
std::vector<PtxComparison> compare_ptx(const Config& config, const ResolvedRow& resolved, Sources& sources,
                                       Shard shard);

}  // namespace wheelhouse
