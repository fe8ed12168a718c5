#include "launcher/gpu_report.hpp"

#include <algorithm>
#include <set>

#include "os/clock.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Topic = Journal::Topic;

/// Each once, with sm_90 before sm_100.
std::string list_targets(const std::vector<std::string>& lines) {
  const std::vector<std::string> words = split_words(join(lines, " "));
  const std::set<std::string> unique(words.begin(), words.end());
  std::vector<std::string> names(unique.begin(), unique.end());
  std::ranges::stable_sort(names, {}, [](const std::string& name) {
    return std::pair(name.starts_with("compute_"), std::ranges::count_if(name, is_digit));
  });
  return join(names, ", ");
}

std::string cpu_time_of(const std::vector<DeviceStep>& steps) {
  std::chrono::milliseconds time(0);
  for (const DeviceStep& step : steps) {
    time += std::chrono::milliseconds(step.cpu_milliseconds);
  }
  return format_duration(std::chrono::ceil<std::chrono::seconds>(time));
}

std::string count_cached(std::vector<DeviceStep> steps, bool front_end) {
  std::erase_if(steps, [&](const DeviceStep& step) { return step.is_front_end() != front_end; });
  return fmt::format("{} of {}", std::ranges::count_if(steps, &DeviceStep::was_cached), steps.size());
}

}  // namespace

GpuReport GpuReport::read(const Journal& journal) {
  return {.dropped = journal.lines(Topic::dropped),
          .added = journal.lines(Topic::added),
          .shared_ptx = journal.lines(Topic::shared_ptx),
          .left_alone = journal.lines(Topic::left_alone),
          .steps = DeviceStep::parse_lines(journal.lines(Topic::device_steps)),
          .unlisted_steps = DeviceStep::parse_lines(journal.lines(Topic::unlisted_steps))};
}

bool GpuReport::stored_a_step() const { return !std::ranges::all_of(steps, &DeviceStep::was_cached); }

std::vector<std::string> GpuReport::summary() const {
  std::vector<std::string> lines;
  if (!steps.empty()) {
    lines.push_back(
        fmt::format("from the cache, for one GPU each: {} runs of nvcc's front end, {} of its assembler",
                    count_cached(steps, true), count_cached(steps, false)));
  }
  const auto say = [&](std::string_view action, const std::vector<std::string>& files) {
    if (!files.empty()) {
      lines.push_back(
          fmt::format("{} {}, in {}", action, list_targets(files), count_of(files.size(), "file")));
    }
  };
  say("enforce_arch_list dropped", dropped);
  say("enforce_arch_list added", added);
  say("ptx_from saved the front end for", shared_ptx);
  if (!left_alone.empty()) {
    lines.push_back(
        fmt::format("kept the package's own targets in {}, such as {}: they are out of sight, or a later "
                    "step relies on them",
                    count_of(left_alone.size(), "file"), left_alone.front()));
  }
  return lines;
}

std::optional<std::string> GpuReport::advice() const {
  if (std::ranges::all_of(unlisted_steps, &DeviceStep::was_cached)) {
    return std::nullopt;
  }
  const std::vector<std::string> targets = collect(
      unlisted_steps, [](const DeviceStep& step) { return replace_all(step.target, "compute_", "sm_"); });
  return fmt::format(
      "the package compiles for {}, which no listed GPU would load; `enforce_arch_list: true` would have "
      "saved {} "
      "of the {} of CPU time that its GPU code took",
      list_targets(targets), cpu_time_of(unlisted_steps), cpu_time_of(steps));
}

}  // namespace wheelhouse
