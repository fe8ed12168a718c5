#pragma once

#include "executor/slurm/job_folder.hpp"

namespace wheelhouse {

struct JobEnding {
  enum class Verdict { succeeded, failed, goes_on };

  Verdict verdict = Verdict::failed;
  /// Completes "job 12 ...".
  std::string cause;
};

/// From Slurm's state, which is empty if it has forgotten the job, and from the job's own outcome and log.
JobEnding judge_ending(std::string state, const JobOutcome& outcome, std::string_view log);

/// What to do about a job that waits for a reason that time will not remove. Empty for any other reason.
std::string advice_on_waiting(std::string_view reason);

}  // namespace wheelhouse
