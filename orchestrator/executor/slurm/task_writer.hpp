#pragma once

#include "executor/pipeline_jobs.hpp"
#include "executor/slurm/job_folder.hpp"

namespace wheelhouse {

/// Leaves in `folder` the job's task, and the published wheels that it needs. For an import check it also
/// fetches what the wheels depend on, as the job has no network.
void write_task(const Config& config, PipelineJobs& pipeline, const Job& job, const JobFolder& folder);

}  // namespace wheelhouse
