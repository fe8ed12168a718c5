#pragma once

#include "jobs/built.hpp"
#include "jobs/compilers.hpp"
#include "jobs/resolver.hpp"
#include "launcher/ptx_comparison.hpp"

namespace wheelhouse {

struct BuildOptions {
  /// Build even if this machine has a finished build of the same fingerprint.
  bool force = false;
  CompileOptions compile;
  /// What an earlier plan found, if the build has to be of that. Either may be empty.
  std::string revision;
  Fingerprint fingerprint;
  /// The builds of its `build_requires`, and those of the siblings that they need to be installed.
  std::vector<Built> required;
  std::vector<Built> their_dependencies;
};

/// Whether this host can build the row. If not, it says why.
bool can_build_here(const Row& row);

/// Where the row is compiled: in the repository's state folder, or under $WHEELHOUSE_WORK_DIR.
fs::path work_folder(const Config& config, const Row& row, Shard shard = {});

/// Whether the default folder for built wheels has a sound build of this fingerprint. If so, it says so.
bool reuse_finished_build(const Config& config, const ResolvedRow& resolved);

/// Builds and audits a row, and leaves the result in the default folder for built wheels.
void build_row(const Config& config, const ResolvedRow& resolved, Resolver& resolver,
               const BuildOptions& options);

/// Runs the row's builder only to compile a shard's files into the cache, or to compare machine code.
void compile_row(const Config& config, const ResolvedRow& resolved, Resolver& resolver,
                 const BuildOptions& options);
/// What the last such comparison found: each CUDA file with and without `ptx_from`.
std::vector<PtxComparison> ptx_comparisons(const Config& config, const Row& row, Shard shard);

/// Puts the build through the import check, unless it has passed, and notes that in its record.
void check_row(const Config& config, const Row& row, Built built, const std::vector<Built>& siblings);

}  // namespace wheelhouse
