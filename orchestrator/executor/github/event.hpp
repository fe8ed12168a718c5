#pragma once

#include <map>
#include <string>

namespace wheelhouse {

/// What started this run of GitHub Actions.
struct Event {
  bool is_push = false;
  std::string ref;
  /// Of a run that was started by hand.
  std::map<std::string, std::string> inputs;
  /// Empty unless it is a pull request from a branch of the repository itself. A fork's token cannot write.
  std::string own_pull_request;

  static Event read();
  /// Empty if it was not given.
  std::string input(const std::string& name) const { return inputs.contains(name) ? inputs.at(name) : ""; }
};

/// A variable that GitHub Actions sets for each job. It is an Error if it is missing.
std::string job_variable(const std::string& name);

/// Gives the running step an output. Outside a job it does nothing.
void set_step_output(std::string_view name, std::string_view value);

}  // namespace wheelhouse
