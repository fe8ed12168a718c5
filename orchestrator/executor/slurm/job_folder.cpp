#include "executor/slurm/job_folder.hpp"

#include <nlohmann/json.hpp>

#include "os/atomic_file.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Source, kind, origin, revision)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SlurmTask, kind, config_file, row_id, ref, source, inputs, required,
                                   siblings, shards)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Submission, id, attempt, after_ok)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(JobOutcome, kind, message, made_progress)

namespace {

// Unlike JSON, CBOR takes paths and compilers' messages that are not UTF-8.
void write_value(const fs::path& file, const nlohmann::json& value) {
  std::string bytes;
  nlohmann::json::to_cbor(value, bytes);
  write_file_atomically(file, bytes);
}

template <typename Value>
std::optional<Value> read_value(const fs::path& file) {
  refresh_folder(file.parent_path());
  const auto bytes = read_file_if_present(file);
  try {
    return bytes ? std::optional(nlohmann::json::from_cbor(*bytes).template get<Value>()) : std::nullopt;
  } catch (const nlohmann::json::exception&) {
    throw Error("{} is damaged, or from another version of wheelhouse; delete its folder",
                display_path(file));
  }
}

const char* word_for(JobKind kind) {
  if (kind == JobKind::shard) {
    return "shards";
  }
  return kind == JobKind::build ? "build" : "check";
}

}  // namespace

JobFolder::JobFolder(const Config& config, const ResolvedRow& resolved, JobKind kind)
    : path_(config.state_folder() / "slurm" /
            fmt::format("{}@{:.8}@{:.12}@{}", resolved.row.id(),
                        sha256_of(fs::weakly_canonical(config.root).native()), resolved.fingerprint.text(),
                        word_for(kind))) {}

bool JobFolder::supersedes(std::string_view other) const {
  const auto own = split(name(), '@');
  const auto theirs = split(other, '@');
  return theirs.size() == own.size() && theirs[0] == own[0] && theirs[1] == own[1] && theirs[2] != own[2];
}

void JobFolder::save(const SlurmTask& task) const { write_value(path_ / "task", task); }

SlurmTask JobFolder::task() const {
  const auto task = read_value<SlurmTask>(path_ / "task");
  if (!task) {
    throw Error("there is no task in {}; the repository has to be on a file system that the nodes share",
                path_.string());
  }
  return *task;
}

void JobFolder::save(const Submission& submission) const { write_value(path_ / "submission", submission); }

std::optional<Submission> JobFolder::submission() const {
  return read_value<Submission>(path_ / "submission");
}

void JobFolder::forget_submission() const { remove_tree(path_ / "submission"); }

void JobFolder::save(std::string_view element, const JobOutcome& outcome) const {
  write_value(log(element).replace_extension("outcome"), outcome);
}

JobOutcome JobFolder::outcome(std::string_view element) const {
  return read_value<JobOutcome>(log(element).replace_extension("outcome")).value_or(JobOutcome());
}

void refresh_folder(const fs::path& folder) {
  std::error_code absent;
  [[maybe_unused]] const fs::directory_iterator opened(folder, absent);
}

}  // namespace wheelhouse
