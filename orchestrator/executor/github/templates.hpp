#pragma once

#include <map>
#include <string>
#include <string_view>

#include "os/embedded_files.hpp"

// Mustache would not do: its library here does not indent what it fills in, and YAML depends on that.

namespace wheelhouse {

/// The files of workflows/.
const EmbeddedFiles& workflow_templates();

using TemplateValues = std::map<std::string, std::string, std::less<>>;

/// Fills in each <<name>> of a template: with a value as it is, with an action's pin from actions.txt, or
/// with another template. One that is alone on its line is indented as a block, or takes the line away if
/// it is empty.
std::string render_template(std::string_view name, const TemplateValues& values);

/// A string as both YAML and GitHub's expressions read it.
std::string single_quoted(std::string_view text);

}  // namespace wheelhouse
