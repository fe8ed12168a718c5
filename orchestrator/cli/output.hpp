#pragma once

#include <fcntl.h>
#include <string>
#include <string_view>
#include <vector>
#include "audit/report.hpp"
#include "os/console.hpp"
#include "os/descriptor.hpp"
#include "os/environment.hpp"

namespace wheelhouse {

using Table = std::vector<std::vector<std::string>>;

/// The rows with their columns lined up.
std::vector<std::string> table_lines(const Table& table, std::string_view indent);
/// Prints those to stdout.
void print_table(const Table& table, std::string_view indent = "");

/// Each with its code. A fix or a page that the next finding shares is printed only after the last of them.
void print_findings(const ProblemList& findings);

inline std::string shown_verdict(bool is_good, std::string_view good, std::string_view bad) {
  return coloured_for_stdout(is_good ? Colour::green : Colour::red, is_good ? good : bad);
}

/// Adds `name=value` lines to the outputs of the running GitHub Actions step.
inline void append_github_output(std::string_view lines) {
  const auto file = environment_variable("GITHUB_OUTPUT");
  if (!file) {
    throw Error(
        "--github-output needs $GITHUB_OUTPUT, which GitHub Actions sets; elsewhere, set it to a file");
  }
  Descriptor::open(*file, O_WRONLY | O_CREAT | O_APPEND).write(lines);
}

}  // namespace wheelhouse
