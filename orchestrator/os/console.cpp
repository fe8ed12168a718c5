#include "os/console.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>

#include "os/annotations.hpp"
#include "os/environment.hpp"
#include "os/error.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kEraseLine = "\r\x1b[K";

std::mutex console_mutex;
std::string status_line;
Verbosity verbosity = Verbosity::normal;
bool shares_terminal = false;

void write_stderr(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stderr); }

void write_above_status(std::string_view text) {
  const std::scoped_lock lock(console_mutex);
  write_stderr(fmt::format("{}{}\n{}", status_line.empty() ? "" : kEraseLine, text, status_line));
}

bool is_terminal(int descriptor) { return isatty(descriptor) == 1 && environment_variable("TERM") != "dumb"; }

std::string coloured_for(int descriptor, Colour colour, std::string_view text) {
  if (environment_variable("NO_COLOR") || !is_terminal(descriptor)) {
    return std::string(text);
  }
  return fmt::format("\x1b[{}m{}\x1b[0m", static_cast<int>(colour), text);
}

void report(std::string_view level, Colour colour, std::string_view message) {
  write_above_status(in_github_actions()
                         ? as_annotations(level, message)
                         : fmt::format("{}: {}", coloured_for(STDERR_FILENO, colour, level), message));
}

size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

void write_stdout(std::string_view line) {
  show_status("");
  std::fwrite(line.data(), 1, line.size(), stdout);
  if (std::fputc('\n', stdout) == EOF || std::fflush(stdout) != 0) {
    throw_errno("write to", "standard output");
  }
}

/// GitHub's runner takes commands from both stdout and stderr.
std::string as_plain_text(std::string_view text) {
  return in_github_actions() ? without_workflow_commands(text) : std::string(text);
}

}  // namespace

void print_result(std::string_view line) { write_stdout(as_plain_text(line)); }

void print_json(std::string_view json) {
  if (in_github_actions()) {
    write_stdout(json_without_workflow_commands(json));
  } else {
    write_stdout(json);
  }
}

void set_verbosity(Verbosity level) { verbosity = level; }

void detail(std::string_view message) {
  if (verbosity == Verbosity::verbose) {
    note(message);
  }
}

void note(std::string_view message) {
  if (verbosity != Verbosity::quiet) {
    write_above_status(as_plain_text(message));
  }
}

void warn(std::string_view message) { report("warning", Colour::yellow, message); }
void report_error(std::string_view message) { report("error", Colour::red, message); }

std::string coloured_for_stdout(Colour colour, std::string_view text) {
  return coloured_for(STDOUT_FILENO, colour, text);
}

void give_up_status_line() { shares_terminal = true; }
bool has_status_line() {
  return !shares_terminal && verbosity != Verbosity::quiet && is_terminal(STDERR_FILENO);
}

void show_status(std::string_view text) {
  const std::scoped_lock lock(console_mutex);
  if ((text.empty() && status_line.empty()) || !has_status_line()) {
    return;
  }
  // A line that wraps cannot be erased.
  status_line = text.substr(0, terminal_width() - 1);
  write_stderr(fmt::format("{}{}", kEraseLine, status_line));
}

}  // namespace wheelhouse
