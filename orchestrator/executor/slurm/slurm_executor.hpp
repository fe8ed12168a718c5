#pragma once

#include "executor/pipeline.hpp"

namespace wheelhouse {

/// Has Slurm run the shards, builds and import checks. Fetching, publishing and indexing stay in this
/// process, which alone has the network and the credentials. `config` must outlive the result.
Executor slurm_executor(const Config& config);

/// One that only prints the scripts.
Executor slurm_dry_run(const Config& config);

}  // namespace wheelhouse
