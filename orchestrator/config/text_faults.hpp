#pragma once

#include "config/problems.hpp"

// These name what editors, web pages and merges leave in a file. A YAML parser would misread it, or complain
// about something else.

namespace wheelhouse {

/// Control characters, and lines that start with a tab, a Markdown fence or a conflict marker.
void find_line_faults(std::string_view text, Problems& problems);
/// A tab or a typographic dash, in unquoted text that is the first on its line.
void find_bad_start(std::string_view code, Position start, Problems& problems);
/// No-break spaces, curly quotes and their like, in unquoted text that begins at `start`.
void find_lookalikes(std::string_view code, Position start, Problems& problems);
/// A quote that is left open, or a lookalike near the error.
void explain_syntax_error(std::string_view text, size_t error_line, Problems& problems);

/// With spaces for the tabs of lines that are blank or only a comment. YAML allows those; yaml-cpp does not.
std::string without_idle_tabs(std::string_view text);

}  // namespace wheelhouse
