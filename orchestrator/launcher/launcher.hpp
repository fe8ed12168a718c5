#pragma once

#include <optional>
#include <string>
#include <vector>
#include "launcher/compile_command.hpp"
#include "launcher/launch_settings.hpp"

namespace wheelhouse {

/// If the program's arguments are those that a build's scripts give it in front of a compiler, does that job
/// and returns the exit status.
std::optional<int> run_as_launcher(const std::vector<std::string>& arguments);

/// Runs the compiler when there is room for it, passes on its output, and notes what it took. One that is
/// killed for memory is run again, alone and with one thread. Returns its exit status.
int compile_when_admitted(const CompileCommand& command, const LaunchSettings& settings);

}  // namespace wheelhouse
