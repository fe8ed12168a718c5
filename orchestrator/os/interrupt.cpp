#include "os/interrupt.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>

namespace wheelhouse {
namespace {

std::atomic<int> delays{0};
std::atomic<int> pending_signal{0};

[[noreturn]] void die_by(int signal) {
  std::signal(signal, SIG_DFL);
  std::raise(signal);
  _exit(128 + signal);
}

void on_signal(int signal) {
  if (delays == 0) {
    die_by(signal);
  }
  pending_signal = signal;
}

}  // namespace

void Interrupted::end_process() const { die_by(signal_); }

void handle_interrupts() {
  struct sigaction action{};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART | SA_NODEFER;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
  // nohup ignores SIGHUP for us, and that must stand.
  if (std::signal(SIGHUP, SIG_IGN) != SIG_IGN) {
    sigaction(SIGHUP, &action, nullptr);
  }
}

InterruptDelay::InterruptDelay() { ++delays; }
InterruptDelay::~InterruptDelay() { --delays; }

bool interrupt_is_pending() { return pending_signal != 0; }

int take_interrupt() { return pending_signal.exchange(0); }

void throw_if_interrupted() {
  if (interrupt_is_pending()) {
    throw Interrupted(pending_signal);
  }
}

}  // namespace wheelhouse
