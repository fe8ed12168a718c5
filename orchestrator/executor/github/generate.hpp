#pragma once

#include <map>
#include <string>
#include <vector>

#include "config/config.hpp"

namespace wheelhouse {

struct Workflows {
  fs::path folder;
  std::map<std::string, std::string> text_by_name;
  /// What will keep them from working unless the user has seen to it.
  std::vector<std::string> warnings;
};

/// .github/workflows, at the top of the git repository.
fs::path workflow_folder(const Config& config);

/// A git repository has one set of workflows, and may have several files like versions.yaml. The one at its
/// top has them unless they name another.
bool owns_workflows(const Config& config);

/// Whether a wheelhouse with other templates wrote them. Those of an earlier one still work.
bool has_other_versions_workflows(const Config& config);

/// It reads the repository and changes nothing.
Workflows generate_workflows(const Config& config);

/// Whether this is the text of a file that some version of wheelhouse generated.
bool is_generated_workflow(std::string_view text);

}  // namespace wheelhouse
