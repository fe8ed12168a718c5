#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "os/formatting.hpp"

namespace wheelhouse {

/// A CPU architecture, as `uname -m` spells it on Linux. An empty one is not known, or does not matter.
class CpuArch {
 public:
  CpuArch() = default;
  explicit CpuArch(std::string name) : name_(std::move(name)) {}
  static CpuArch x86_64() { return CpuArch("x86_64"); }
  static CpuArch aarch64() { return CpuArch("aarch64"); }

  const std::string& text() const { return name_; }
  bool empty() const { return name_.empty(); }
  auto operator<=>(const CpuArch&) const = default;

 private:
  std::string name_;
};

/// A release series of Python, such as 3.12. 3.9 comes before 3.10. An empty one is as for CpuArch.
class PythonVersion {
 public:
  PythonVersion() = default;
  /// The series of "3.12" or of "3.12.1". Anything else is an Error.
  static PythonVersion parse(std::string_view text);

  uint64_t major() const { return major_; }
  uint64_t minor() const { return minor_; }
  const std::string& text() const { return text_; }
  bool empty() const { return text_.empty(); }
  auto operator<=>(const PythonVersion&) const = default;

 private:
  uint64_t major_ = 0;
  uint64_t minor_ = 0;
  std::string text_;
};

}  // namespace wheelhouse
