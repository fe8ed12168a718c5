#pragma once

#include <optional>
#include <string>

#include "os/error.hpp"
#include "wheel/platform.hpp"

namespace wheelhouse {

/// A CPython that runs on this machine.
struct Python {
  /// The interpreter itself: never a shim, a link or a virtual environment's.
  fs::path program;
  /// "3.12.1".
  std::string version;
  bool has_headers = false;
};

/// Nothing unless it is an ordinary CPython that runs.
std::optional<Python> python_at(const fs::path& program);

/// That Python, or the newest for an empty `series`: from PATH, or from where uv, pyenv, GitHub's runners and
/// manylinux images keep theirs. One with C headers is preferred. Nothing is downloaded.
std::optional<Python> find_python(const PythonVersion& series);

}  // namespace wheelhouse
