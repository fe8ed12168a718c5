#include "os/process_tree.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "os/text.hpp"

// The watchdog is forked from a program that may have threads, so what it calls must not allocate.

namespace wheelhouse {
namespace {

template <typename Visit>
void for_each_numbered_entry(const char* path, Visit visit) {
  const int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  alignas(dirent64) std::array<char, 8192> buffer{};
  ssize_t size = 0;
  while ((size = getdents64(folder, buffer.data(), buffer.size())) > 0) {
    for (ssize_t offset = 0; offset < size;) {
      const auto* entry = reinterpret_cast<const dirent64*>(buffer.data() + offset);
      if (const auto number = parse_unsigned(entry->d_name)) {
        visit(folder, entry->d_name, static_cast<int>(*number));
      }
      offset += entry->d_reclen;
    }
  }
  close(folder);
}

/// A zombie has no program. In a container with no init, orphans stay zombies for good.
bool is_running(int proc, const char* pid) {
  const int folder = openat(proc, pid, O_PATH | O_CLOEXEC);
  char first = 0;
  const bool running = folder >= 0 && (readlinkat(folder, "exe", &first, 1) >= 0 || errno == EACCES);
  close(folder);
  return running;
}

[[noreturn]] void run_watchdog(int lifeline) {
  setsid();
  // Holding the end of a pipe or a socket would keep its reader waiting.
  for_each_numbered_entry("/proc/self/fd", [&](int, const char*, int number) {
    struct stat status{};
    if (number != lifeline && fstat(number, &status) == 0 && !S_ISREG(status.st_mode) &&
        !S_ISDIR(status.st_mode)) {
      close(number);
    }
  });
  pid_t leader = 0;
  while (read(lifeline, &leader, sizeof leader) != 0) {
  }
  for (int round = 0; leader != 0 && round < 1000 && signal_process_tree(leader, SIGKILL) > 0; ++round) {
    usleep(5000);
  }
  _exit(0);
}

}  // namespace

Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw_errno("create", "a pipe");
  }
  reader = Descriptor(ends[0], "a pipe");
  writer = Descriptor(ends[1], "a pipe");
}

int signal_process_tree(pid_t leader, int signal) {
  int running = 0;
  for_each_numbered_entry("/proc", [&](int proc, const char* name, pid_t pid) {
    if (getsid(pid) == leader && kill(pid, signal) == 0 && is_running(proc, name)) {
      ++running;
    }
  });
  return running;
}

void close_descriptors_but(int kept) {
  for_each_numbered_entry("/proc/self/fd", [&](int listing, const char*, int number) {
    if (number != kept && number != listing) {
      close(number);
    }
  });
}

TreeWatchdog::TreeWatchdog() : watchdog_(fork()) {
  if (watchdog_ < 0) {
    throw_errno("start", "a process");
  }
  if (watchdog_ == 0) {
    lifeline_.writer.close();
    run_watchdog(lifeline_.reader.number());
  }
}

void TreeWatchdog::watch_this_process() const {
  const pid_t leader = setsid();
  if (leader < 0 || write(lifeline_.writer.number(), &leader, sizeof leader) < 0) {
    _exit(127);
  }
}

void TreeWatchdog::kill_tree() {
  if (lifeline_.writer.is_open()) {
    lifeline_.writer.close();
    waitpid(watchdog_, nullptr, 0);
  }
}

}  // namespace wheelhouse
