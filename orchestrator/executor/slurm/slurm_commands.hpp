#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"

// Slurm's own programs. Ids are text, and an array has one for all its elements.

namespace wheelhouse {

/// A job, or one element of an array, as squeue shows it.
struct QueueEntry {
  std::string id;
  /// As Slurm spells them: PENDING, and Resources.
  std::string state;
  std::string reason;
  std::string name;

  bool has_ended() const;
};

/// An Error unless sbatch, squeue and scancel are on PATH.
void require_slurm();

/// This user's jobs, with those that ended in the last few minutes.
std::vector<QueueEntry> read_queue();

/// sbatch gave no id. The message is its own.
class SubmissionRefused : public Error {
 public:
  using Error::Error;

  /// Whether the same job may be accepted once others have ended.
  bool is_for_now() const;
};

/// Returns the id. The job gets none of this process's variables that could hold a credential.
std::string submit_script(const fs::path& script, const std::string& dependency = "");
void cancel_jobs(const std::vector<std::string>& ids);

/// How a job ended that squeue has forgotten. Nothing where there is no accounting.
std::optional<std::string> state_in_accounting(const std::string& id);

}  // namespace wheelhouse
