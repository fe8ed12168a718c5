#pragma once

#include "plan/job_graph.hpp"

namespace wheelhouse {

/// What the login node asks of a job. The job decides nothing, and never sees the store.
struct SlurmTask {
  JobKind kind = JobKind::build;
  std::string config_file;
  std::string row_id;
  std::string ref;
  Source source;
  Inputs inputs;
  /// The folder of each of its `build_requires`, with the fingerprint of the build that has to be there.
  std::map<std::string, std::string> required;
  /// The folders of further builds, which those or the row's own wheels depend on.
  std::vector<std::string> siblings;
  int shards = 1;
};

struct Submission {
  std::string id;
  /// From 1. A build that is continued gets a new job each time.
  int attempt = 1;
  /// The jobs without whose success Slurm cancels this one.
  std::vector<std::string> after_ok;
};

/// A builder that never makes the same object twice must not use up an allocation.
constexpr int kMostSubmissions = 10;

/// A job's own account of how it ended.
struct JobOutcome {
  enum class Kind { none, succeeded, failed, unfinished, stopped };

  Kind kind = Kind::none;
  std::string message;
  /// Whether it added to the compiler cache.
  bool made_progress = false;
};

/// Where the login node and one job meet, on the shared file system. Its name is the job's.
class JobFolder {
 public:
  explicit JobFolder(fs::path path) : path_(std::move(path)) {}
  /// The name has the row, the kind, the repository and the fingerprint. So squeue alone tells whether the
  /// job exists, even if a client was killed before it could note the id.
  JobFolder(const Config& config, const ResolvedRow& resolved, JobKind kind);

  const fs::path& path() const { return path_; }
  std::string name() const { return path_.filename(); }
  /// Whether that is the name of a job of this repository for the same row, with another fingerprint.
  bool supersedes(std::string_view other) const;

  fs::path script() const { return path_ / "job.sh"; }
  /// Copies of published wheels that the job needs.
  fs::path wheels() const { return path_ / "wheels"; }
  /// An `element` is an id, or for an array's element "id_number".
  fs::path log(std::string_view element) const { return path_ / fmt::format("{}.log", element); }

  void save(const SlurmTask& task) const;
  SlurmTask task() const;

  /// It stays until a client has reported how that job ended.
  void save(const Submission& submission) const;
  std::optional<Submission> submission() const;
  void forget_submission() const;

  void save(std::string_view element, const JobOutcome& outcome) const;
  JobOutcome outcome(std::string_view element) const;

 private:
  fs::path path_;
};

/// NFS remembers for up to a minute that a name was absent, unless its folder is opened again.
void refresh_folder(const fs::path& folder);

}  // namespace wheelhouse
