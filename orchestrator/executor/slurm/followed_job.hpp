#pragma once

#include "executor/slurm/job_ending.hpp"
#include "executor/slurm/slurm_commands.hpp"

namespace wheelhouse {

/// One job or array as the login node sees it, through all its attempts. It passes on what the job says.
class FollowedJob {
 public:
  /// `shards` is 0 unless it is an array.
  FollowedJob(JobFolder folder, std::string label, int shards)
      : folder_(std::move(folder)), label_(std::move(label)), shards_(shards) {}

  const JobFolder& folder() const { return folder_; }
  /// Its id is empty until there is one.
  const Submission& submission() const { return submission_; }

  /// Takes up the job of its name that is in the queue, whoever submitted it. False if there is none.
  bool find_in(const std::vector<QueueEntry>& queue);
  /// Takes up a job whose end no client has reported yet. False if there is none.
  bool find_unreported();
  /// The caller has made sure that none is in the queue.
  void submit(const std::string& script, const std::vector<std::string>& after_ok,
              const std::string& dependency);

  bool has_started() const;
  /// Shows the lines that its logs have gained.
  void relay_logs();
  /// For one that has left the queue. An array succeeds however its shards end, with a warning for each
  /// other.
  JobEnding judge(const std::vector<QueueEntry>& queue);
  /// Whether Slurm too takes it for a success, so that the jobs that depend on it can start.
  bool satisfies_slurm() const { return satisfies_slurm_; }

 private:
  std::vector<std::string> elements() const;
  std::string log_of(const std::string& element) const;

  JobFolder folder_;
  std::string label_;
  int shards_;
  Submission submission_;
  int next_attempt_ = 1;
  bool satisfies_slurm_ = true;
  std::string last_advice_;
  /// By element, how many bytes of its log have been shown.
  std::map<std::string, size_t> shown_;
};

}  // namespace wheelhouse
