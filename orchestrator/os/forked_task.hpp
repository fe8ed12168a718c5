#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "os/descriptor.hpp"

namespace wheelhouse {

struct TaskResult {
  int status = 0;
  std::string message;
};

/// Runs a function in a copy of this process, which must have one thread. Threads would not do: a child
/// that one started would hold the file locks of all. The copy is stopped when this object goes, or we die.
class ForkedTask {
 public:
  explicit ForkedTask(const std::function<TaskResult()>& work);
  ForkedTask(const ForkedTask&) = delete;
  ForkedTask& operator=(const ForkedTask&) = delete;
  ~ForkedTask();

  /// Nothing while it runs.
  std::optional<TaskResult> poll();

 private:
  Descriptor message_;
  pid_t child_ = 0;
};

}  // namespace wheelhouse
