#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "os/error.hpp"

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

  /// Lines to show at the end, however that comes, after the time of each phase. With none, nothing is shown.
  void set_summary(std::vector<std::string> lines);

  const fs::path& log_file() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wheelhouse
