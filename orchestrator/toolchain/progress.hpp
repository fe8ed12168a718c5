#pragma once

#include <chrono>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "os/console.hpp"
#include "os/descriptor.hpp"
#include "toolchain/output_lines.hpp"

namespace wheelhouse {

/// One row's build as it happens: the log file, and a live line on a terminal or a line per phase elsewhere.
class Progress {
 public:
  /// `heading` names the row. The log starts empty.
  Progress(std::string heading, fs::path log_file);
  ~Progress();

  void start_phase(std::string_view phase);
  /// Takes a program's output, in pieces of any size.
  void log(std::string_view output);

  /// How far the phase is, such as "45%".
  void set_done(std::string done);

  /// Lines to show at the end, however that comes, after the time of each phase. With none, nothing is shown.
  void set_summary(std::vector<std::string> lines);

  const fs::path& log_file() const { return log_file_; }

 private:
  using Clock = std::chrono::steady_clock;

  void end_phase();
  std::string elapsed() const;
  void draw() const;
  void tick(const std::stop_token& stop);

  std::string heading_;
  fs::path log_file_;
  Descriptor log_;
  OutputLines lines_;
  Clock::time_point started_ = Clock::now();
  bool on_terminal_ = has_status_line();
  /// Guards `phase_` and `done_`, which the ticker reads.
  std::mutex mutex_;
  std::string phase_ = "starting";
  std::string done_;
  std::jthread ticker_;
  Clock::time_point phase_started_ = started_;
  std::vector<std::string> phase_times_;
  std::vector<std::string> summary_;
};

}  // namespace wheelhouse
