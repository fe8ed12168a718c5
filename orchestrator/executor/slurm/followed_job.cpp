#include "executor/slurm/followed_job.hpp"

#include "os/atomic_file.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {

bool FollowedJob::find_in(const std::vector<QueueEntry>& queue) {
  const QueueEntry* newest = nullptr;
  const std::string name = folder_.name();
  for (const QueueEntry& entry : queue) {
    if (entry.name == name && !entry.has_ended() &&
        (newest == nullptr || parse_unsigned(entry.id) > parse_unsigned(newest->id))) {
      newest = &entry;
    }
  }
  if (newest == nullptr) {
    return false;
  }
  if (newest->id != submission_.id) {
    relay_logs();
    note("{}: {} job {}", label_, submission_.id.empty() ? "attached to" : "goes on in", newest->id);
    submission_ = folder_.submission().value_or(Submission());
    submission_.id = newest->id;
  }
  if (const std::string advice = advice_on_waiting(newest->reason);
      !advice.empty() && advice != last_advice_) {
    warn("{}: job {} cannot start ({}); {}", label_, newest->id, newest->reason, last_advice_ = advice);
  }
  return true;
}

bool FollowedJob::find_unreported() {
  const std::optional<Submission> noted = folder_.submission();
  submission_ = noted.value_or(submission_);
  return noted.has_value();
}

void FollowedJob::submit(const std::string& script, const std::vector<std::string>& after_ok,
                         const std::string& dependency) {
  write_file_atomically(folder_.script(), script);
  submission_ = {
      .id = submit_script(folder_.script(), dependency), .attempt = next_attempt_, .after_ok = after_ok};
  folder_.save(submission_);
  note("{}: submitted as job {}", label_, submission_.id);
}

std::vector<std::string> FollowedJob::elements() const {
  std::vector<std::string> elements;
  for (int number = 1; number <= std::max(shards_, 1) && !submission_.id.empty(); ++number) {
    elements.push_back(shards_ == 0 ? submission_.id : fmt::format("{}_{}", submission_.id, number));
  }
  return elements;
}

std::string FollowedJob::log_of(const std::string& element) const {
  return read_file_if_present(folder_.log(element)).value_or("");
}

bool FollowedJob::has_started() const {
  refresh_folder(folder_.path());
  return std::ranges::any_of(elements(),
                             [&](const std::string& element) { return fs::exists(folder_.log(element)); });
}

void FollowedJob::relay_logs() {
  refresh_folder(folder_.path());
  for (const std::string& element : elements()) {
    std::string log = log_of(element);
    // The error comes last, and is reported with the job's end.
    log.resize(std::min(log.rfind("\nerror: "), log.rfind('\n')) + 1);
    size_t& shown = shown_[element];
    for (const std::string& line :
         split_words(std::string_view(log).substr(std::min(shown, log.size())), "\n")) {
      if (line.starts_with("warning: ")) {
        warn(split_once(line, " ").second);
      } else if (!line.starts_with("interrupted;")) {
        note(line);
      }
    }
    shown = std::max(shown, log.size());
  }
}

JobEnding FollowedJob::judge(const std::vector<QueueEntry>& queue) {
  relay_logs();
  // A continuation may have come and gone since the last look.
  find_unreported();
  relay_logs();
  folder_.forget_submission();
  if (shards_ > 0) {
    for (const std::string& element : elements()) {
      if (const JobEnding ending = judge_ending("", folder_.outcome(element), log_of(element));
          ending.verdict != JobEnding::Verdict::succeeded) {
        warn("{}: the build compiles what is left, as job {} {}", label_, element,
             log_of(element).empty() ? "did not run" : ending.cause);
      }
    }
    return {JobEnding::Verdict::succeeded};
  }

  const std::string& id = submission_.id;
  const QueueEntry* entry = find_by(queue, id, &QueueEntry::id);
  const std::string state = entry != nullptr ? entry->state : state_in_accounting(id).value_or("");
  JobEnding ending = judge_ending(state, folder_.outcome(id), log_of(id));
  satisfies_slurm_ = state == "COMPLETED";
  ending.cause = fmt::format("job {} {}", id, ending.cause);
  next_attempt_ = submission_.attempt + 1;
  if (ending.verdict == JobEnding::Verdict::goes_on && next_attempt_ > kMostSubmissions) {
    return {
        JobEnding::Verdict::failed,
        fmt::format(
            "{}, and was the last of {}; what it compiled is kept, and the same command goes on from there",
            ending.cause, kMostSubmissions)};
  }
  return ending;
}

}  // namespace wheelhouse
