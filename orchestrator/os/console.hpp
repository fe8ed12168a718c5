#pragma once

#include <string_view>

namespace wheelhouse {

/// Writes a line of the command's result to stdout.
void print_result(std::string_view line);
/// The same for JSON, whose values stay exactly as they are.
void print_json(std::string_view json);

/// These write a line to stderr, above the status line if there is one. Any thread may call them.
void note(std::string_view message);
void warn(std::string_view message);
void report_error(std::string_view message);

/// Redraws the one transient line at the foot of stderr; empty text removes it. Only terminals show it.
void show_status(std::string_view text);
bool stderr_is_terminal();

}  // namespace wheelhouse
