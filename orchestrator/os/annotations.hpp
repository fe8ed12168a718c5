#pragma once

#include <string>
#include <string_view>

namespace wheelhouse {

bool in_github_actions();

/// The lines that make GitHub Actions show `message` as an annotation of `level`: "error" or "warning". Each
/// part of it that starts with "file:line:column: " becomes an annotation of its own, at that place.
std::string as_annotations(std::string_view level, std::string_view message);

/// `text`, changed so that the runner takes no line of it for a command.
std::string without_workflow_commands(std::string_view text);
/// The same for JSON, which keeps its meaning.
std::string json_without_workflow_commands(std::string_view json);

}  // namespace wheelhouse
