#pragma once

#include "executor/slurm/job_folder.hpp"

namespace wheelhouse {

/// Does the folder's task on a compute node, offline and on the node's own disk, and leaves the outcome
/// there.
void run_node_job(const JobFolder& folder);

}  // namespace wheelhouse
