#include "launcher/launcher.hpp"

#include <algorithm>
#include <array>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <mutex>
#include <thread>

#include "launcher/admission.hpp"
#include "launcher/journal.hpp"
#include "launcher/process_memory.hpp"
#include "launcher/ptx_comparison.hpp"
#include "launcher/stable_paths.hpp"
#include "launcher/stepwise_nvcc.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Clock = std::chrono::steady_clock;
using Topic = Journal::Topic;

/// How gcc, nvcc and their stages say it. nvcc itself usually outlives the stage that is killed.
constexpr std::array kOutOfMemory = {
    "Killed signal terminated program",  "died due to signal 9",     "out of memory allocating",
    "Catastrophic error: out of memory", "virtual memory exhausted", "LLVM ERROR: out of memory",
    "Memory allocation failure",
};

struct Attempt {
  CapturedOutput output;
  CompileCost cost;

  bool lacked_memory() const {
    const auto says = [&](const char* words) { return contains(output.err, words); };
    return !output.exit.succeeded() &&
           (output.exit.status == 128 + SIGKILL || output.err.ends_with("Killed\n") ||
            std::ranges::any_of(kOutOfMemory, says));
  }
};

struct Peaks {
  uint64_t own = 0;
  uint64_t all_compilers = 0;
};

void watch_memory(const std::stop_token& stop, Admission& admission, Peaks& peaks) {
  std::mutex mutex;
  std::condition_variable_any never_notified;
  std::unique_lock lock(mutex);
  // Each look reads all of /proc, so a long compile is looked at less often.
  for (std::chrono::milliseconds pause(100);
       !never_notified.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });
       pause = std::min(pause + pause / 8, std::chrono::milliseconds(1000))) {
    const uint64_t in_use = memory_of_descendants();
    peaks.own = std::max(peaks.own, in_use);
    peaks.all_compilers = std::max(peaks.all_compilers, admission.update(in_use));
  }
}

Attempt attempt(const CompileCommand& command, const LaunchSettings& settings, bool alone) {
  const CompileHistory history(settings.store);
  Attempt result{.cost = {.name = source_name(command.source, settings),
                          .is_cuda = command.is_cuda,
                          .threads = command.threads}};
  Admission admission(settings, [&] {
    return Claim{.expected = history.expected_memory(result.cost.name, command.is_cuda, command.threads),
                 .threads = command.threads,
                 .alone = alone};
  });
  const StepwiseNvcc nvcc(command, settings);
  Peaks peaks;
  const auto started = Clock::now();
  {
    const std::jthread watcher(watch_memory, std::ref(admission), std::ref(peaks));
    result.output = capture_output(nvcc.process());
  }
  result.cost.milliseconds = std::chrono::ceil<std::chrono::milliseconds>(Clock::now() - started).count();
  result.cost.peak = std::max(peaks.own, peak_of_ended_descendants());
  if (result.output.exit.succeeded()) {
    nvcc.finish(result.cost.name);
    // What a file takes with help from the cache says little about its next whole compile.
    if (!nvcc.reused_a_step() || !history.find(result.cost.name)) {
      history.record(result.cost);
    }
    if (settings.compares_ptx && command.is_cuda) {
      compare_machine_code(command, nvcc, settings);
    }
  }
  Journal(settings.folder())
      .add(Topic::memory, std::to_string(std::max(peaks.all_compilers, result.cost.peak)));
  return result;
}

}  // namespace

int compile_when_admitted(const CompileCommand& command, const LaunchSettings& settings) {
  // The compiler inherits this, so the kernel kills it sooner than the build, or a CI runner's agent.
  std::ofstream("/proc/self/oom_score_adj") << 1000;

  const Journal journal(settings.folder());
  Attempt result = attempt(command, settings, /*alone=*/false);
  if (result.lacked_memory()) {
    journal.add(Topic::retried, result.cost.name);
    result = attempt(command.with_one_thread(), settings, /*alone=*/true);
  }
  if (result.output.exit.succeeded()) {
    restore_stable_paths(command.dependency_file, settings);
    journal.add(Topic::compiled, result.cost.line());
  } else {
    journal.add(result.lacked_memory() ? Topic::killed : Topic::failed, result.cost.name);
  }
  fmt::print(stdout, "{}", result.output.out);
  fmt::print(stderr, "{}", result.output.err);
  return result.output.exit.status;
}

}  // namespace wheelhouse
