#include "os/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "os/interrupt.hpp"
#include "os/process_tree.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using Clock = std::chrono::steady_clock;

/// How long a tree has between SIGTERM and SIGKILL.
constexpr std::chrono::seconds kGracePeriod{3};

struct OutputStream {
  const ByteSink* sink;
  Pipe pipe;
};

fs::path program_of(const Process& process) {
  const std::string& name = process.arguments.at(0);
  if (contains(name, "/")) {
    return fs::absolute(name);
  }
  const auto path = process.environment.find("PATH");
  const auto found =
      path == process.environment.end() ? find_program(name) : find_program(name, path->second);
  if (!found) {
    throw Error("cannot run {}: it is not on PATH; install it", name);
  }
  return *found;
}

std::vector<char*> null_terminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers = collect(strings, [](std::string& string) { return string.data(); });
  pointers.push_back(nullptr);
  return pointers;
}

pid_t start(const Process& process, const TreeWatchdog& watchdog, int out, int err) {
  const fs::path program = program_of(process);
  std::vector<std::string> arguments = process.arguments;
  std::vector<std::string> variables;
  for (const auto& [name, value] : process.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  const std::vector<char*> argv = null_terminated(arguments);
  const std::vector<char*> envp = null_terminated(variables);
  const Descriptor no_input = Descriptor::open("/dev/null", O_RDONLY);
  Pipe failure;

  const pid_t child = fork();
  if (child < 0) {
    throw_errno("run", program);
  }
  if (child == 0) {
    watchdog.watch_this_process();
    std::signal(SIGPIPE, SIG_DFL);
    dup2(no_input.number(), STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(err, STDERR_FILENO);
    if (process.folder.empty() || chdir(process.folder.c_str()) == 0) {
      execve(program.c_str(), argv.data(), envp.data());
    }
    const int cause = errno;
    _exit(write(failure.writer.number(), &cause, sizeof cause) < 0 ? 126 : 127);
  }
  failure.writer.close();
  int cause = 0;
  if (read(failure.reader.number(), &cause, sizeof cause) > 0) {
    waitpid(child, nullptr, 0);
    const std::string place = process.folder.empty() ? "" : " in " + process.folder.string();
    throw Error("cannot run {}{}: {}", program.string(), place, std::strerror(cause));
  }
  return child;
}

/// Waits a moment for output and passes it on. False if there was none.
bool forward_output(std::vector<OutputStream>& streams, int wait_milliseconds) {
  std::vector<pollfd> waiting;
  bool any_open = false;
  for (const OutputStream& stream : streams) {
    waiting.push_back({stream.pipe.reader.number(), POLLIN, 0});
    any_open |= stream.pipe.reader.is_open();
  }
  // Once the output has closed, the exit is usually an instant away.
  if (poll(waiting.data(), waiting.size(), any_open ? wait_milliseconds : std::min(wait_milliseconds, 2)) <=
      0) {
    return false;
  }
  for (size_t i = 0; i < streams.size(); ++i) {
    if (waiting[i].revents == 0) {
      continue;
    }
    std::array<char, 65536> buffer;
    const ssize_t size = read(waiting[i].fd, buffer.data(), buffer.size());
    if (size > 0) {
      (*streams[i].sink)({buffer.data(), static_cast<size_t>(size)});
    } else {
      streams[i].pipe.reader.close();
    }
  }
  return true;
}

/// Leaves the child a zombie, so that its number cannot pass to a stranger while we signal its tree.
bool has_exited(pid_t child) {
  siginfo_t info{};
  return waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

Exit supervise(const Process& process, std::vector<OutputStream>& streams, TreeWatchdog& watchdog) {
  const InterruptDelay delay;
  const auto started = Clock::now();
  const pid_t child =
      start(process, watchdog, streams.front().pipe.writer.number(), streams.back().pipe.writer.number());
  for (OutputStream& stream : streams) {
    stream.pipe.writer.close();
  }

  Exit exit;
  while (!has_exited(child) && !exit.timed_out && !interrupt_is_pending()) {
    forward_output(streams, 50);
    exit.timed_out = process.timeout && Clock::now() - started > *process.timeout && !has_exited(child);
  }
  if (!has_exited(child)) {
    signal_process_tree(child, SIGTERM);
    const auto deadline = Clock::now() + kGracePeriod;
    while (signal_process_tree(child, 0) > 0 && Clock::now() < deadline) {
      forward_output(streams, 20);
    }
  }
  watchdog.kill_tree();
  // Bounded, because a daemon that left the tree may still be writing.
  for (int reads = 0; reads < 64 && forward_output(streams, 0); ++reads) {
  }
  int status = 0;
  waitpid(child, &status, 0);
  exit.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
  return exit;
}

Exit run_with_streams(const Process& process, const std::vector<const ByteSink*>& sinks) {
  // Whoever started us may have left it ignored. The kernel would then drop each child's status.
  std::signal(SIGCHLD, SIG_DFL);
  TreeWatchdog watchdog;
  std::vector<OutputStream> streams =
      collect(sinks, [](const ByteSink* sink) { return OutputStream{sink, Pipe()}; });
  const Exit exit = supervise(process, streams, watchdog);
  throw_if_interrupted();
  return exit;
}

}  // namespace

void become_process(Process process) {
  clearenv();
  for (const auto& [name, value] : process.environment) {
    setenv(name.c_str(), value.c_str(), 1);
  }
  const std::vector<char*> argv = null_terminated(process.arguments);
  execvp(argv.front(), argv.data());
  throw_errno("run", process.arguments.front());
}

Exit run_process(const Process& process, const ByteSink& output) {
  return run_with_streams(process, {&output});
}

CapturedOutput capture_output(const Process& process, const ByteSink& watch) {
  CapturedOutput captured;
  const ByteSink out = [&](std::string_view bytes) {
    captured.out += bytes;
    watch(bytes);
  };
  const ByteSink err = [&](std::string_view bytes) {
    captured.err += bytes;
    watch(bytes);
  };
  captured.exit = run_with_streams(process, {&out, &err});
  return captured;
}

std::string output_of(const Process& process) {
  CapturedOutput captured = capture_output(process);
  if (captured.exit.timed_out) {
    throw Error("{} did not finish in time", process.arguments.front());
  }
  if (!captured.exit.succeeded()) {
    throw Error("{} failed with status {}:\n{}", process.arguments.front(), captured.exit.status,
                trim(captured.err));
  }
  return std::move(captured.out);
}

}  // namespace wheelhouse
