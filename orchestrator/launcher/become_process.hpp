#pragma once

#include "os/process.hpp"

namespace wheelhouse {

/// Runs it in place of this program, with our input and output.
[[noreturn]] void become_process(Process process);

}  // namespace wheelhouse
