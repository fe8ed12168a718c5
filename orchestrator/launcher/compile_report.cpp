#include "launcher/compile_report.hpp"

#include <algorithm>
#include <ranges>

#include "os/clock.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Topic = Journal::Topic;

constexpr size_t kSlowestShown = 5;

std::string format_memory(uint64_t bytes) {
  return bytes < (1U << 30) ? fmt::format("{} MiB", bytes >> 20)
                            : fmt::format("{:.1f} GiB", static_cast<double>(bytes) / (1U << 30));
}

}  // namespace

CompileReport CompileReport::read(const Journal& journal) {
  CompileReport report{.cuda = CacheLookups::count(journal.lines(Topic::cuda_lookups)),
                       .host = CacheLookups::count(journal.lines(Topic::host_lookups)),
                       .gpus = GpuReport::read(journal),
                       .compiled = CompileCost::parse_lines(join(journal.lines(Topic::compiled), "\n")),
                       .divisible = journal.lines(Topic::divisible),
                       .retried = journal.lines(Topic::retried),
                       .killed = journal.lines(Topic::killed),
                       .failed = journal.lines(Topic::failed).size(),
                       .stood_in = journal.lines(Topic::stood_in).size(),
                       .install_failure = join(journal.lines(Topic::no_cache), "\n    ")};
  std::ranges::sort(report.compiled, std::greater(), &CompileCost::milliseconds);
  for (const std::string& line : journal.lines(Topic::memory)) {
    report.peak_memory = std::max(report.peak_memory, parse_unsigned(line).value_or(0));
  }
  if (const std::vector<std::string> flags = journal.lines(Topic::native_cpu); !flags.empty()) {
    report.native_cpu_flag = flags.front();
  }
  return report;
}

std::vector<std::string> CompileReport::summary() const {
  std::vector<std::string> lines;
  if (cuda.total() + host.total() > 0) {
    lines.push_back(fmt::format("from the cache: {} of {} CUDA files, {} of {} C and C++ files", cuda.hits,
                                cuda.total(), host.hits, host.total()));
  }
  std::ranges::copy(gpus.summary(), std::back_inserter(lines));
  if (stood_in > 0) {
    lines.push_back(fmt::format("left to other shards: {}", count_of(stood_in, "file")));
  }
  if (!retried.empty()) {
    lines.push_back(fmt::format("killed for memory and run again alone: {}", join(retried, ", ")));
  }
  if (!compiled.empty()) {
    lines.push_back(fmt::format("compiled {} in at most {} of memory; the slowest:",
                                count_of(compiled.size(), "file"), format_memory(peak_memory)));
  }
  for (const CompileCost& cost : compiled | std::views::take(kSlowestShown)) {
    const auto time = std::chrono::ceil<std::chrono::seconds>(std::chrono::milliseconds(cost.milliseconds));
    lines.push_back(
        fmt::format("{:>8} {:>9}  {}", format_duration(time), format_memory(cost.peak), cost.name));
  }
  return lines;
}

std::optional<std::string> CompileReport::cache_warning(bool has_cuda) const {
  if (!install_failure.empty()) {
    return "the compiler cache did nothing, as ccache could not be installed: " + install_failure;
  }
  const auto compiled_cuda = static_cast<size_t>(std::ranges::count_if(compiled, &CompileCost::is_cuda));
  if (compiled_cuda > cuda.stored) {
    return fmt::format("the compiler cache did nothing for {}, which every build will compile again: {}",
                       count_of(compiled_cuda - cuda.stored, "CUDA file"),
                       cuda.refusals.empty() ? "it keeps only object files, and none made for `native`"
                                             : "ccache says " + cuda.refusals.front());
  }
  if (has_cuda && compiled_cuda + cuda.hits + stood_in == 0) {
    return "the compiler cache did nothing: the builder ran no nvcc through the launcher, so memory limits "
           "and shards did not apply either; have it call `$WHEELHOUSE_LAUNCHER nvcc`";
  }
  return std::nullopt;
}

std::optional<std::string> memory_warning(const CompileHistory& history, std::optional<int> max_jobs,
                                          uint64_t memory) {
  std::vector<CompileCost> costs = history.all();
  for (const CompileCost& cost : costs) {
    // A compiler that is killed gets another try with one thread.
    if (const uint64_t alone = cost.peak / cost.threads; alone > memory) {
      return fmt::format(
          "compiling {} took {} of memory before, and only {} can be had here. Unless the cache has it, use "
          "a "
          "machine with more memory, or add swap",
          cost.name, format_memory(alone), format_memory(memory));
    }
  }
  std::ranges::sort(costs, std::greater(), &CompileCost::peak);
  uint64_t together = 0;
  for (const CompileCost& cost : costs | std::views::take(max_jobs.value_or(0))) {
    together += cost.peak;
  }
  if (together <= memory) {
    return std::nullopt;
  }
  return fmt::format(
      "with max_jobs: {}, its compilers may take {} of memory at once, and only {} can be had here; write "
      "max_jobs: auto, or a lower number",
      *max_jobs, format_memory(together), format_memory(memory));
}

}  // namespace wheelhouse
