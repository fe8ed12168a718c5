#pragma once

#include "os/process.hpp"

namespace wheelhouse {

/// One import, in a process of its own.
class ImportAttempt {
 public:
  /// The arguments of `python` end in -c.
  ImportAttempt(Process python, std::string module, bool after_torch);

  const CapturedOutput& output() const { return output_; }
  bool succeeded() const;

  // Why it may have failed through no fault of the wheel.

  /// The file loads with all its symbols, and is no Python module.
  bool found_plain_library() const;
  bool needs_gpu() const;
  bool lacks_dependency() const;

 private:
  bool exception_says_any(std::initializer_list<std::string_view> phrases) const;

  std::string module_;
  CapturedOutput output_;
};

/// The end of a failed program's stderr, for quoting after "\n    " in a message.
std::string describe_failure(const CapturedOutput& output);

}  // namespace wheelhouse
