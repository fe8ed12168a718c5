#include "cli/command.hpp"
#include "executor/slurm/node_job.hpp"

namespace wheelhouse {
namespace {

Action declare_slurm_job(Options& options) {
  const auto& folder = options.text("folder", "DIR", "Where the job's task is");
  options.require("folder");
  options.example(".wheelhouse/slurm/JOB", "As the job's script calls it");

  return [&](const GlobalOptions& /*global*/) {
    run_node_job(JobFolder(fs::absolute(folder)));
    return 0;
  };
}

const Registration kSlurmJob(290, "slurm-job", declare_slurm_job,
                             "What `up --on slurm` runs on a compute node");

}  // namespace
}  // namespace wheelhouse
