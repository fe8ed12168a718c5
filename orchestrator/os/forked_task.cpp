#include "os/forked_task.hpp"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "os/interrupt.hpp"
#include "os/mapped_file.hpp"

namespace wheelhouse {

ForkedTask::ForkedTask(const std::function<TaskResult()>& work) : message_(open_nameless_file()) {
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t parent = getpid();
  child_ = fork();
  if (child_ < 0) {
    throw_errno("start", "a process");
  }
  if (child_ > 0) {
    return;
  }
  // Nothing may return or unwind from here: the stack's objects are the parent's to clean up.
  try {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    const TaskResult result = getppid() == parent ? work() : TaskResult{1};
    message_.write(result.message);
    _exit(result.status);
  } catch (const Interrupted& interruption) {
    interruption.end_process();
  } catch (...) {
    _exit(1);
  }
}

ForkedTask::~ForkedTask() {
  if (child_ > 0) {
    kill(child_, SIGTERM);
    waitpid(child_, nullptr, 0);
  }
}

std::optional<TaskResult> ForkedTask::poll() {
  int status = 0;
  if (waitpid(child_, &status, WNOHANG) != child_) {
    return std::nullopt;
  }
  child_ = 0;
  if (WIFSIGNALED(status)) {
    return TaskResult{1, fmt::format("its process was ended by signal {}", WTERMSIG(status))};
  }
  return TaskResult{WEXITSTATUS(status), std::string(MappedFile(message_).bytes())};
}

}  // namespace wheelhouse
