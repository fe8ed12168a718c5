#pragma once

#include <string>
#include <vector>

#include "executor/github/generate.hpp"

namespace wheelhouse {

/// How one file of .github/workflows differs from what it should be.
struct WorkflowChange {
  enum class Kind { add, update, remove };

  Kind kind;
  fs::path file;
  /// We did not generate it: it has one of our names, or it is another tool's and would build beside ours.
  bool is_foreign = false;

  /// The file, and what is wrong with it.
  std::string describe() const;
};

std::vector<WorkflowChange> workflow_changes(const Workflows& workflows);

enum class ForeignFiles { refuse, replace };

/// Brings .github/workflows up to date, and prints what it changes. If it refuses, it has changed nothing.
void write_workflows(const Config& config, ForeignFiles foreign);

}  // namespace wheelhouse
