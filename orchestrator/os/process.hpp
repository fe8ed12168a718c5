#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "os/descriptor.hpp"
#include "os/environment.hpp"

namespace wheelhouse {

/// A program to run, with no shell and no standard input. Nothing that it starts outlives it, or us.
struct Process {
  /// The first is the program: a path, or a name to look up on the PATH of `environment`.
  std::vector<std::string> arguments;
  /// Empty for the current folder.
  fs::path folder;
  Environment environment = current_environment();
  std::optional<std::chrono::milliseconds> timeout;
};

struct Exit {
  /// 128 plus the signal's number if a signal ended it, as a shell has it.
  int status = 0;
  bool timed_out = false;

  bool succeeded() const { return status == 0 && !timed_out; }
};

struct CapturedOutput {
  Exit exit;
  std::string out;
  std::string err;
};

/// Runs it in place of this program, with our input and output.
[[noreturn]] void become_process(Process process);

// All that follow throw Error if the program cannot be started. On Ctrl-C or SIGTERM they stop its whole
// tree, politely at first, and throw Interrupted.

/// Passes on stdout and stderr, merged, as they come.
Exit run_process(const Process& process, const ByteSink& output);
/// `watch` also gets both, as they come.
CapturedOutput capture_output(const Process& process, const ByteSink& watch = [](std::string_view) {});
/// Its stdout. If it fails, the Error quotes its stderr.
std::string output_of(const Process& process);

}  // namespace wheelhouse
