#pragma once

#include <sys/types.h>

#include "os/descriptor.hpp"

namespace wheelhouse {

struct Pipe {
  Pipe();
  Descriptor reader;
  Descriptor writer;
};

/// Sends a signal to all that `leader` started, which share its POSIX session. A process group would be
/// too narrow: ninja gives each compiler a group of its own. Returns how many were still running.
int signal_process_tree(pid_t leader, int signal);

/// For a helper that was forked from a program with threads: it does not allocate.
void close_descriptors_but(int kept);

/// A helper process that kills a child's tree when this object goes, or when this process dies, even by
/// SIGKILL. It shares our file locks, so they stay taken until nothing is left to write under them.
class TreeWatchdog {
 public:
  TreeWatchdog();
  TreeWatchdog(const TreeWatchdog&) = delete;
  TreeWatchdog& operator=(const TreeWatchdog&) = delete;
  ~TreeWatchdog() { kill_tree(); }

  /// To be called in the child, between fork and exec.
  void watch_this_process() const;
  void kill_tree();

 private:
  Pipe lifeline_;
  pid_t watchdog_;
};

}  // namespace wheelhouse
