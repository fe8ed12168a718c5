#include "executor/slurm/job_ending.hpp"

#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kQuotedLines = 8;

/// slurmstepd writes a line such as "*** JOB 12 ON n1 CANCELLED AT ... DUE TO TIME LIMIT ***".
std::string state_in_log(std::string_view log) {
  const size_t start = log.rfind("*** JOB ");
  const std::string_view line =
      start == std::string_view::npos ? "" : split_once(log.substr(start), "\n").first;
  for (const auto& [words, state] : {std::pair{"TIME LIMIT", "TIMEOUT"},
                                     {"PREEMPTION", "PREEMPTED"},
                                     {"NODE FAILURE", "NODE_FAIL"},
                                     {"CANCELLED", "CANCELLED"}}) {
    if (contains(line, words)) {
      return state;
    }
  }
  return "";
}

std::string last_lines(std::string_view log) {
  std::vector<std::string> lines = split_words(log, "\n");
  lines.erase(lines.begin(), lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), kQuotedLines)));
  return join(lines, "\n    ");
}

}  // namespace

JobEnding judge_ending(std::string state, const JobOutcome& outcome, std::string_view log) {
  using enum JobEnding::Verdict;
  using Kind = JobOutcome::Kind;
  if (outcome.kind == Kind::succeeded || state == "COMPLETED") {
    return {succeeded};
  }
  if (state.empty() && outcome.kind != Kind::failed) {
    state = state_in_log(log);
  }
  if (state == "CANCELLED") {
    return {failed, "was cancelled; run the command again to submit it anew"};
  }
  if (state == "TIMEOUT") {
    return outcome.made_progress ? JobEnding{goes_on, "met its time limit"}
                                 : JobEnding{failed,
                                             "met its time limit, and added nothing to the compiler cache; "
                                             "raise --time in `slurm.options`, or max_jobs"};
  }
  if (state == "OUT_OF_MEMORY") {
    return {failed, "ran out of memory; lower max_jobs, or raise --mem in `slurm.options`"};
  }
  if (is_one_of(state, {"NODE_FAIL", "BOOT_FAIL"})) {
    return {goes_on, "lost its node"};
  }
  // A job that ends by itself during the grace time of a preemption counts as failed.
  if (state == "PREEMPTED" || outcome.kind == Kind::stopped) {
    return {goes_on, "was preempted"};
  }
  if (outcome.kind == Kind::unfinished) {
    return {goes_on, "met its build_timeout"};
  }
  if (outcome.kind == Kind::failed) {
    return {failed, "failed: " + outcome.message};
  }
  const std::string ending = state.empty() ? "has left the queue" : "ended as " + state;
  return {failed,
          log.empty()
              ? ending + " with no log; check that the nodes can write to the repository, at the same path"
              : fmt::format("{}:\n    {}", ending, last_lines(log))};
}

std::string advice_on_waiting(std::string_view reason) {
  if (reason == "PartitionTimeLimit" || contains(reason, "MaxWallDuration")) {
    return "lower build_timeout, or set --time in `slurm.options`; a build that needs longer goes on in a "
           "new job";
  }
  if (is_one_of(reason, {"PartitionConfig", "PartitionNodeLimit", "BadConstraints"}) ||
      contains(reason, "PerJob")) {
    return "lower max_jobs, or set --cpus-per-task and --mem in `slurm.options`";
  }
  if (is_one_of(reason, {"InvalidAccount", "InvalidQOS", "PartitionDown", "PartitionInactive"})) {
    return "check the `slurm` key of versions.yaml";
  }
  return contains(to_lower(reason), "held") ? "release it with `scontrol release`" : "";
}

}  // namespace wheelhouse
