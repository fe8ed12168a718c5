#include "toolchain/progress.hpp"

#include <fcntl.h>

#include <condition_variable>

#include "os/clock.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// "3/12 files" for ninja's "[3/12] nvcc ...", and "45%" for CMake's "[ 45%] Building ...".
std::optional<std::string> work_done(std::string_view line) {
  line = trim(line);
  if (!line.starts_with('[') || !contains(line, "] ")) {
    return std::nullopt;
  }
  const std::string_view inside = trim(split_once(line.substr(1), "]").first);
  if (const auto [done, all] = split_once(inside, "/"); parse_unsigned(done) && parse_unsigned(all)) {
    return fmt::format("{} files", inside);
  }
  if (inside.ends_with('%') && parse_unsigned(inside.substr(0, inside.size() - 1))) {
    return std::string(inside);
  }
  return std::nullopt;
}

}  // namespace

void Progress::end_phase() {
  const auto time = std::chrono::round<std::chrono::seconds>(Clock::now() - phase_started_);
  if (time.count() > 0) {
    phase_times_.push_back(fmt::format("{} {}", phase_, format_duration(time)));
  }
  phase_started_ = Clock::now();
}

std::string Progress::elapsed() const {
  return format_duration(std::chrono::round<std::chrono::seconds>(Clock::now() - started_));
}

// The heading is last, as a narrow terminal cuts the line's end.
void Progress::draw() const {
  show_status(fmt::format("[{}] {}{}{}: {}", elapsed(), phase_, done_.empty() ? "" : ", ", done_, heading_));
}

// A compiler can be silent for many minutes, so the clock needs a thread of its own.
void Progress::tick(const std::stop_token& stop) {
  const std::chrono::seconds interval(on_terminal_ ? 1 : 60);
  std::condition_variable_any never_notified;
  std::unique_lock lock(mutex_);
  while (!never_notified.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    if (on_terminal_) {
      draw();
    } else {
      note("{}: still {} after {}{}{}", heading_, phase_, elapsed(), done_.empty() ? "" : ", ", done_);
    }
  }
}

Progress::Progress(std::string heading, fs::path log_file)
    : heading_(std::move(heading)), log_file_(std::move(log_file)) {
  write_file(log_file_, "");
  log_ = Descriptor::open(log_file_, O_WRONLY | O_APPEND);
  ticker_ = std::jthread([this](const std::stop_token& stop) { tick(stop); });
}

Progress::~Progress() {
  ticker_ = {};
  show_status("");
  if (!summary_.empty()) {
    end_phase();
    const std::string phases = join(phase_times_, ", ");
    note("{}: took {}{}{}\n  {}", heading_, elapsed(), phases.empty() ? "" : ": ", phases,
         join(summary_, "\n  "));
  }
}

void Progress::start_phase(std::string_view phase) {
  log_.write(fmt::format("==> {} [{}]\n", phase, elapsed()));
  const std::scoped_lock lock(mutex_);
  end_phase();
  phase_ = phase;
  done_.clear();
  if (on_terminal_) {
    draw();
  } else {
    note("{}: {}", heading_, phase);
  }
}

void Progress::log(std::string_view output) {
  log_.write(output);
  for (const std::string& line : lines_.add(output)) {
    detail(fmt::format("{}: | {}", heading_, line));
    if (auto done = work_done(line)) {
      set_done(std::move(*done));
    }
  }
}

void Progress::set_done(std::string done) {
  const std::scoped_lock lock(mutex_);
  done_ = std::move(done);
  draw();
}

void Progress::set_summary(std::vector<std::string> lines) {
  for (const std::string& line : lines) {
    log_.write(line + "\n");
  }
  summary_ = std::move(lines);
}

}  // namespace wheelhouse
