#include "toolchain/progress.hpp"

#include <fcntl.h>

#include <condition_variable>
#include <mutex>
#include <thread>

#include "os/clock.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "toolchain/output_lines.hpp"

namespace wheelhouse {
namespace {

using Clock = std::chrono::steady_clock;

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

struct Progress::State {
  std::string heading;
  fs::path log_file;
  Descriptor log;
  OutputLines lines;
  Clock::time_point started = Clock::now();
  bool on_terminal = has_status_line();

  /// Guards `phase` and `done`, which the ticker reads.
  std::mutex mutex;
  std::string phase = "starting";
  std::string done;
  std::jthread ticker;

  Clock::time_point phase_started = started;
  std::vector<std::string> phase_times;
  std::vector<std::string> summary;

  void end_phase() {
    const auto time = std::chrono::round<std::chrono::seconds>(Clock::now() - phase_started);
    if (time.count() > 0) {
      phase_times.push_back(fmt::format("{} {}", phase, format_duration(time)));
    }
    phase_started = Clock::now();
  }

  std::string elapsed() const {
    return format_duration(std::chrono::duration_cast<std::chrono::seconds>(Clock::now() - started));
  }

  /// The heading is last, as a narrow terminal cuts the line's end.
  void draw() const {
    show_status(fmt::format("[{}] {}{}{}: {}", elapsed(), phase, done.empty() ? "" : ", ", done, heading));
  }

  /// A compiler can be silent for many minutes, so the clock needs a thread of its own.
  void tick(const std::stop_token& stop) {
    const std::chrono::seconds interval(on_terminal ? 1 : 60);
    std::condition_variable_any never_notified;
    std::unique_lock lock(mutex);
    while (!never_notified.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
      if (on_terminal) {
        draw();
      } else {
        note(fmt::format("{}: still {} after {}{}{}", heading, phase, elapsed(), done.empty() ? "" : ", ",
                         done));
      }
    }
  }
};

Progress::Progress(std::string heading, fs::path log_file) : state_(std::make_unique<State>()) {
  write_file(log_file, "");
  state_->heading = std::move(heading);
  state_->log = Descriptor::open(log_file, O_WRONLY | O_APPEND);
  state_->log_file = std::move(log_file);
  state_->ticker = std::jthread([state = state_.get()](const std::stop_token& stop) { state->tick(stop); });
}

Progress::~Progress() {
  state_->ticker = {};
  show_status("");
  if (!state_->summary.empty()) {
    state_->end_phase();
    const std::string phases = join(state_->phase_times, ", ");
    note(fmt::format("{}: took {}{}{}\n  {}", state_->heading, state_->elapsed(), phases.empty() ? "" : ": ",
                     phases, join(state_->summary, "\n  ")));
  }
}

void Progress::start_phase(std::string_view phase) {
  state_->log.write(fmt::format("==> {} [{}]\n", phase, state_->elapsed()));
  const std::scoped_lock lock(state_->mutex);
  state_->end_phase();
  state_->phase = phase;
  state_->done.clear();
  if (state_->on_terminal) {
    state_->draw();
  } else {
    note(fmt::format("{}: {}", state_->heading, phase));
  }
}

void Progress::log(std::string_view output) {
  state_->log.write(output);
  for (const std::string& line : state_->lines.add(output)) {
    detail(fmt::format("{}: | {}", state_->heading, line));
    if (auto done = work_done(line)) {
      const std::scoped_lock lock(state_->mutex);
      state_->done = std::move(*done);
      state_->draw();
    }
  }
}

void Progress::set_summary(std::vector<std::string> lines) {
  for (const std::string& line : lines) {
    state_->log.write(line + "\n");
  }
  state_->summary = std::move(lines);
}

const fs::path& Progress::log_file() const { return state_->log_file; }

}  // namespace wheelhouse
