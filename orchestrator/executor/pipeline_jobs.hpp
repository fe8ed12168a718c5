#pragma once

#include "executor/local_executor.hpp"
#include "executor/pipeline.hpp"
#include "jobs/sibling_wheels.hpp"

namespace wheelhouse {

/// Gives each job of a pipeline's plan its work on this machine.
class PipelineJobs : public JobRunner {
 public:
  PipelineJobs(Pipeline& pipeline, GraphOptions graph, BuildOptions options);

  void run(std::function<void()> write_index = {}, const Executor& executor = {});

  std::optional<Resources> share_of(const Job& job) const override;
  std::function<void()> prepare(const Job& job) override;
  void succeeded(const Job& job) override;
  void failed(const Job& job, const std::runtime_error& error) override;
  void skipped(const Job& job, const Job& failed_need) override;

  // For an executor that has other machines do some of the work.
  const std::vector<Job>& jobs() const { return graph_.jobs(); }
  const std::vector<Step>& steps() const { return pipeline_.steps_; }
  const Step& step_of(const Job& job) const { return pipeline_.steps_[job.step]; }
  Built build_of(const Job& job) const;
  SiblingWheels& siblings() { return siblings_; }
  Sources& sources() { return pipeline_.resolver_.sources(); }

 private:
  std::function<void()> prepare_builder(const Job& job);
  void publish(const Job& job);

  Pipeline& pipeline_;
  JobGraph graph_;
  BuildOptions options_;
  SiblingWheels siblings_;
  Resources machine_;
  std::function<void()> write_index_;
  /// What the last publish left. The store is locked only while a row is being published.
  std::optional<Catalog> known_;
};

}  // namespace wheelhouse
