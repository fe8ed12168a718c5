#include "executor/pipeline_jobs.hpp"

#include "jobs/import_check.hpp"
#include "launcher/admission.hpp"

namespace wheelhouse {
namespace {

// What one compiler of host code is reckoned to take.
constexpr uint64_t kCompilerMemory = uint64_t{1} << 30;

}  // namespace

PipelineJobs::PipelineJobs(Pipeline& pipeline, GraphOptions graph, BuildOptions options)
    : pipeline_(pipeline),
      graph_(pipeline.steps_, std::move(graph)),
      options_(std::move(options)),
      siblings_(pipeline.config_, pipeline.store_, pipeline.catalog_ ? &*pipeline.catalog_ : nullptr,
                pipeline.steps_),
      machine_{available_resources().cores, memory_budget()} {}

void PipelineJobs::run(std::function<void()> write_index, const Executor& executor) {
  write_index_ = std::move(write_index);
  if (executor.run) {
    executor.run(*this);
  } else {
    run_locally(graph_.jobs(), *this, machine_);
  }
}

std::optional<Resources> PipelineJobs::share_of(const Job& job) const {
  if (job.kind >= JobKind::publish) {
    return std::nullopt;
  }
  const Row& row = step_of(job).row();
  if (job.kind == JobKind::import_check) {
    return Resources{1, kCompilerMemory};
  }
  const std::optional<int> compilers = row.settings.max_jobs;
  const uint64_t each = row.component.requires_cuda ? kCudaCompilerMemory : kCompilerMemory;
  return compilers ? Resources{*compilers, *compilers * each} : machine_;
}

std::function<void()> PipelineJobs::prepare(const Job& job) {
  if (job.kind == JobKind::index) {
    return write_index_;
  }
  if (job.kind == JobKind::publish) {
    return [this, &job] { publish(job); };
  }
  if (job.kind == JobKind::import_check) {
    const Row& row = step_of(job).row();
    const Built built = build_of(job);
    const auto siblings =
        imports_anything(row, built.record) ? siblings_.dependencies_of(row, {built}) : std::vector<Built>();
    return [this, &row, built, siblings] { check_row(pipeline_.config_, row, built, siblings); };
  }
  return prepare_builder(job);
}

std::function<void()> PipelineJobs::prepare_builder(const Job& job) {
  const Step& step = step_of(job);
  BuildOptions options = step.resolved.is_chosen ? options_ : BuildOptions();
  for (const size_t need : step.needs) {
    options.required.push_back(siblings_.build_of(pipeline_.steps_[need]));
  }
  options.their_dependencies = siblings_.dependencies_of(step.row(), options.required);
  if (job.kind == JobKind::shard) {
    return [this, &step, options] {
      compile_row(pipeline_.config_, step.resolved, pipeline_.resolver_, options);
    };
  }
  // A row that another one requires is built whole, even in a run for one shard.
  options.compile.shard = {};
  options.compile.compares_ptx = false;
  return
      [this, &step, options] { build_row(pipeline_.config_, step.resolved, pipeline_.resolver_, options); };
}

Built PipelineJobs::build_of(const Job& job) const {
  const std::optional<Built> built = Built::find(default_built_folder(pipeline_.config_), step_of(job).row());
  if (!built || built->record.fingerprint != step_of(job).resolved.fingerprint) {
    throw Error("another wheelhouse process has replaced its build; run the command again");
  }
  return *built;
}

void PipelineJobs::publish(const Job& job) {
  const Step& step = step_of(job);
  RowPublisher publisher(pipeline_.config_, pipeline_.store_, std::exchange(known_, std::nullopt));
  if (step.builds() && !is_published(step.row(), build_of(job).record, publisher.catalog())) {
    pipeline_.resolver_.forget_files();
    publisher.publish(step.row(), build_of(job), pipeline_.resolver_);
  } else {
    publisher.publish_again(step.resolved);
  }
  known_ = std::move(publisher).take_catalog();
}

void PipelineJobs::succeeded(const Job& job) {
  if (job.kind == JobKind::build) {
    const Built built = build_of(job);
    graph_.note_build(job.step, built.record.wheel_names(), built.required_packages());
  }
}

void PipelineJobs::failed(const Job& job, const std::runtime_error& error) {
  if (job.kind == JobKind::index) {
    throw Error("{}", error.what());
  }
  pipeline_.failures_.add(step_of(job).row(), error);
}

void PipelineJobs::skipped(const Job& job, const Job& failed_need) {
  pipeline_.failures_.block_if_failed(step_of(job).row(), step_of(failed_need).row());
}

}  // namespace wheelhouse
