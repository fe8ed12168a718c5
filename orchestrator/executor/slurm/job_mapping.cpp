#include "executor/slurm/job_mapping.hpp"

#include "executor/slurm/batch_script.hpp"
#include "host/machine.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

bool is_for_another_cpu(const Row& row) { return !row.component.portable && row.target.arch != host_arch(); }

}  // namespace

bool can_build_on_cluster(const SlurmSettings& settings, const Row& row) {
  if (!is_for_another_cpu(row)) {
    return can_build_here(row);
  }
  const bool has_partition = settings.partition_by_arch.contains(row.target.arch);
  if (!has_partition) {
    note("{}: not built here: `slurm.partition` names none for {}", row.label(), row.target.arch);
  }
  return has_partition;
}

size_t array_of(const std::vector<Job>& jobs, size_t job) {
  while (job > 0 && jobs[job].kind == JobKind::shard && jobs[job - 1].kind == JobKind::shard) {
    --job;
  }
  return job;
}

std::string label_of(const Row& row, JobKind kind) {
  if (kind == JobKind::shard) {
    return fmt::format("{}, {} shards", row.label(), row.settings.shards);
  }
  return row.label() + (kind == JobKind::build ? "" : ", import check");
}

std::string script_for(const Config& config, const ResolvedRow& resolved, JobKind kind) {
  const Row& row = resolved.row;
  const auto machine =
      is_for_another_cpu(row) ? find_fetching_machine(config, resolved) : FetchingMachine::this_one();
  if (!machine) {
    throw Error(
        "only a machine with {0} can fetch its toolchain. Run `wheelhouse fetch --arch {0}` in this folder "
        "on one "
        "that has a network, with a WHEELHOUSE_CACHE_DIR of its own",
        row.target.arch);
  }
  return batch_script(config.slurm, row, kind, JobFolder(config, resolved, kind), *machine);
}

std::string dependency_text(const std::vector<std::string>& needs, const std::vector<std::string>& follows) {
  std::vector<std::string> parts;
  if (!needs.empty()) {
    parts.push_back("afterok:" + join(needs, ":"));
  }
  if (!follows.empty()) {
    parts.push_back("afterany:" + join(follows, ":"));
  }
  return join(parts, ",");
}

void print_scripts(const Config& config, PipelineJobs& pipeline) {
  const std::vector<Job>& jobs = pipeline.jobs();
  std::map<size_t, std::string> names;
  const auto names_of = [&](std::vector<size_t> others) {
    std::erase_if(others, [&](size_t other) { return !names.contains(other); });
    return collect(others, [&](size_t other) { return names.at(other); });
  };
  for (size_t index = 0; index < jobs.size(); ++index) {
    const Job& job = jobs[index];
    if (job.kind >= JobKind::publish || array_of(jobs, index) != index) {
      continue;
    }
    const ResolvedRow& resolved = pipeline.step_of(job).resolved;
    const std::string dependency = dependency_text(names_of(job.needs), names_of(job.follows));
    const std::string name = fmt::format("JOB{}", names.size() + 1);
    names[index] = name;
    std::string when = dependency.empty() ? "" : ", with --dependency=" + dependency;
    when = job.kind == JobKind::import_check ? ", if its build has not done it" : when;
    // It runs nothing, so the rows of another CPU need not have been fetched.
    const FetchingMachine machine = is_for_another_cpu(resolved.row)
                                        ? find_fetching_machine(config, resolved)
                                              .value_or(FetchingMachine{"wheelhouse", "NOT-FETCHED-YET"})
                                        : FetchingMachine::this_one();
    print_result(
        "# {}: {}{}\n{}", name, label_of(resolved.row, job.kind), when,
        batch_script(config.slurm, resolved.row, job.kind, JobFolder(config, resolved, job.kind), machine));
  }
  note("nothing was submitted. Publishing and indexing would run on this machine");
}

}  // namespace wheelhouse
