#pragma once

#include <exception>

namespace wheelhouse {

/// Ctrl-C, SIGTERM or a hang-up arrived. It is no `Error`, so that handlers for one row's failure let it by.
class Interrupted : public std::exception {
 public:
  explicit Interrupted(int signal) : signal_(signal) {}
  const char* what() const noexcept override { return "interrupted"; }

  /// Ends this process by the same signal, which is how a shell knows to stop a script too.
  [[noreturn]] void end_process() const;

 private:
  int signal_;
};

/// From now on those signals end the process at once, unless an InterruptDelay exists.
void handle_interrupts();

/// Holds interrupts back while there is something to stop first.
class InterruptDelay {
 public:
  InterruptDelay();
  InterruptDelay(const InterruptDelay&) = delete;
  InterruptDelay& operator=(const InterruptDelay&) = delete;
  ~InterruptDelay();
};

bool interrupt_is_pending();
void throw_if_interrupted();
/// The pending signal, or 0. It is then pending no longer, so that programs can be run to clean up.
int take_interrupt();

}  // namespace wheelhouse
