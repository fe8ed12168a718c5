#pragma once

#include "executor/pipeline_jobs.hpp"

// How the graph's jobs and edges become Slurm's.

namespace wheelhouse {

/// Whether the row is for this machine's CPU, or has a partition for its own. If not, it says why.
bool can_build_on_cluster(const SlurmSettings& settings, const Row& row);

/// For a shard, the row's first one, which stands for the array. For any other job, itself.
size_t array_of(const std::vector<Job>& jobs, size_t job);

std::string label_of(const Row& row, JobKind kind);
/// A row for another CPU is run by the program that fetched it, and it is an Error if none has.
std::string script_for(const Config& config, const ResolvedRow& resolved, JobKind kind);
/// The value of --dependency.
std::string dependency_text(const std::vector<std::string>& needs, const std::vector<std::string>& follows);

/// Each script, with its dependencies by numbers that stand for the ids.
void print_scripts(const Config& config, PipelineJobs& pipeline);

}  // namespace wheelhouse
