#pragma once

#include <fmt/core.h>

#include <filesystem>
#include <stdexcept>
#include <string_view>
#include <utility>

#include "os/collect.hpp"

namespace wheelhouse {

namespace fs = std::filesystem;

/// A failure that the user can act on. Its message says where, what, and what to do next.
class Error : public std::runtime_error {
 public:
  template <typename... Arguments>
  explicit Error(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}

  /// The same, ending with the section of docs/troubleshooting.md that has this anchor.
  Error see(std::string_view anchor) const;
};

/// For a message's last line: the command that prints a section of the manual, and where that section is.
std::string manual_pointer(std::string_view topic, std::string_view page);

/// The command line is wrong: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// Throws "cannot <action> <path>: <errno's text>".
[[noreturn]] void throw_errno(std::string_view action, const fs::path& path);

}  // namespace wheelhouse
