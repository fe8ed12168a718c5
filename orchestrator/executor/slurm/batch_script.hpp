#pragma once

#include "executor/slurm/job_folder.hpp"
#include "jobs/fetch_row.hpp"

namespace wheelhouse {

/// What sbatch is given for a row's build, its import check, or the array of its shards.
std::string batch_script(const SlurmSettings& settings, const Row& row, JobKind kind, const JobFolder& folder,
                         const FetchingMachine& machine);

}  // namespace wheelhouse
