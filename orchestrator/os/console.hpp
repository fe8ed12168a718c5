#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace wheelhouse {

/// Writes a line of the command's result to stdout.
void print_result(std::string_view line);
/// The same for JSON, whose values stay exactly as they are.
void print_json(std::string_view json);

enum class Verbosity { quiet, normal, verbose };
/// `quiet` drops notes and the status line, and only `verbose` shows details.
void set_verbosity(Verbosity level);

/// These write a line to stderr, above the status line if there is one. Any thread may call them.
void detail(std::string_view message);
void note(std::string_view message);
void warn(std::string_view message);
void report_error(std::string_view message);

// As Error does, these format a message that has arguments.
template <typename First, typename... Rest>
void print_result(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
  print_result(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
}
template <typename First, typename... Rest>
void note(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
  note(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
}
template <typename First, typename... Rest>
void warn(fmt::format_string<First, Rest...> format, First&& first, Rest&&... rest) {
  warn(fmt::format(format, std::forward<First>(first), std::forward<Rest>(rest)...));
}

/// Redraws the one transient line at the foot of stderr; empty text removes it. Only terminals show it.
void show_status(std::string_view text);
/// For a process that shares the terminal with others.
void give_up_status_line();
bool has_status_line();

enum class Colour { red = 31, green = 32, yellow = 33 };

/// `text` in that colour if stdout is a terminal and NO_COLOR is not set; else as it is.
std::string coloured_for_stdout(Colour colour, std::string_view text);

}  // namespace wheelhouse
