#include "jobs/first_error.hpp"

#include <algorithm>
#include <array>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kLinesOfAnError = 4;
constexpr size_t kLastLines = 10;

constexpr std::array kCompilerMarks = {
    "): error",
    "fatal error",
    "catastrophic error",
    "internal compiler error",
    "nvcc fatal",
    "nvcc error",
    "ptxas fatal",
    "ptxas error",
    "nvlink error",
    "CMake Error",
    "cannot find -l",
    "undefined reference to",
    "multiple definition of",
    "relocation truncated to fit",
    "relocation overflow",
    "failed to convert GOTPCREL relocation",
    "recompile with -fPIC",
    "final link failed",
    "ld: error",
    "mold: error",
    "No space left on device",
};

/// These appear in builds that go on to succeed.
constexpr std::array kHarmlessMarks = {"warning:", "Warning:", "WARNING:", "pip's dependency resolver"};

bool contains_any(std::string_view line, const auto& marks) {
  return std::ranges::any_of(marks, [&](const char* mark) { return contains(line, mark); });
}

/// "kernel.cpp:3:14: error: ...", unlike "setup.py: error: ...".
bool is_error_at_position(std::string_view line) {
  const size_t mark = line.find(": error");
  return mark != std::string_view::npos && mark > 0 && is_digit(line[mark - 1]);
}

/// "RuntimeError: ...", as Python ends a traceback.
bool is_exception(std::string_view line) {
  const std::string_view name = split_once(line, ": ").first;
  return !contains(name, " ") && name != "Error" && (name.ends_with("Error") || name.ends_with("Exception"));
}

}  // namespace

FirstError::Kind FirstError::kind_of(std::string_view line) {
  if (contains_any(line, kHarmlessMarks)) {
    return Kind::none;
  }
  if (is_error_at_position(line) || contains_any(line, kCompilerMarks) || line == "Killed") {
    return Kind::compiler;
  }
  if (is_exception(line)) {
    return Kind::exception;
  }
  const bool general = contains(to_lower(line), "error:") || line.ends_with(": command not found");
  return general ? Kind::general : Kind::none;
}

void FirstError::add(std::string_view output) {
  for (std::string& line : lines_.add(output)) {
    if (const Kind kind = kind_of(trim(line)); kind > kind_) {
      kind_ = kind;
      quoted_.clear();
      is_complete_ = false;
    }
    // The tool that ran the failed step adds a traceback of its own, which says nothing new.
    is_complete_ |= kind_ == Kind::exception && trim(line).starts_with("Traceback ");
    if (kind_ == Kind::none && quoted_.size() == kLastLines) {
      quoted_.erase(quoted_.begin());
    }
    if (kind_ == Kind::none || (!is_complete_ && quoted_.size() < kLinesOfAnError)) {
      quoted_.push_back(std::move(line));
    }
  }
}

std::string FirstError::quotation() {
  add("\n");
  return quoted_.empty() ? "" : "\n    " + join(quoted_, "\n    ");
}

}  // namespace wheelhouse
