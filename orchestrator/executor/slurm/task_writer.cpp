#include "executor/slurm/task_writer.hpp"

#include "jobs/fetch_row.hpp"
#include "jobs/import_check.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {
namespace {

/// What was downloaded lasts only as long as this process, and the job may outlive that.
std::string lasting_folder(const Config& config, const Row& user, const Built& built,
                           const JobFolder& folder) {
  if (built.folder.parent_path() == default_built_folder(config)) {
    return built.folder;
  }
  const Row row =
      row_serving(config, *config.find_component(built.record.slot.component), user.target).value();
  return Built::save(folder.wheels(), row, built.record, built.folder).folder;
}

}  // namespace

void write_task(const Config& config, PipelineJobs& pipeline, const Job& job, const JobFolder& folder) {
  const Step& step = pipeline.step_of(job);
  const Row& row = step.row();
  SlurmTask task{.kind = job.kind,
                 .config_file = config.file,
                 .row_id = row.id(),
                 .ref = row.component.ref,
                 .source = step.resolved.source,
                 .inputs = step.resolved.inputs,
                 .shards = row.settings.shards};
  // The builds that exist by now, and whose wheels the job installs.
  std::vector<Built> installed;
  if (job.kind == JobKind::import_check) {
    if (const Built own = pipeline.build_of(job); imports_anything(row, own.record)) {
      installed.push_back(own);
    }
  } else {
    for (const size_t need : step.needs) {
      const Step& required = pipeline.steps()[need];
      std::optional<Built> built = required.builds()
                                       ? Built::find(default_built_folder(config), required.row())
                                       : pipeline.siblings().build_of(required);
      if (required.builds() && (!built || built->record.fingerprint != required.resolved.fingerprint)) {
        task.required[default_built_folder(config) / required.row().id()] =
            required.resolved.fingerprint.text();
        continue;
      }
      task.required[lasting_folder(config, row, *built, folder)] = built->record.fingerprint.text();
      installed.push_back(std::move(*built));
    }
  }
  const std::vector<Built> siblings = pipeline.siblings().dependencies_of(row, installed);
  task.siblings =
      collect(siblings, [&](const Built& built) { return lasting_folder(config, row, built, folder); });

  const auto has_dependencies = [](const Built& built) { return !built.required_packages().empty(); };
  if (std::ranges::any_of(installed, has_dependencies) && !why_not_buildable(row)) {
    std::ranges::copy(siblings, std::back_inserter(installed));
    fetch_dependencies(config, row, installed.front(), {installed.begin() + 1, installed.end()});
  }
  folder.save(task);
}

}  // namespace wheelhouse
