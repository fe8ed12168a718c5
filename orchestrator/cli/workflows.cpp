#include "cli/command.hpp"
#include "config/load.hpp"
#include "executor/github/write.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

void require_up_to_date(const Workflows& workflows) {
  const std::vector<WorkflowChange> changes = workflow_changes(workflows);
  for (const WorkflowChange& change : changes) {
    print_result(change.describe());
  }
  if (!changes.empty()) {
    throw Error("{} must change; run `wheelhouse workflows`, and commit what it writes",
                count_of(changes.size(), "workflow"));
  }
  note(display_path(workflows.folder) + " is up to date");
}

Action declare_workflows(Options& options) {
  const auto& check = options.flag("--check", "Write nothing, and fail if the files are out of date");
  const auto& replace = options.flag(
      "--replace", "Overwrite files that have our names, and delete those of the tool that this replaces");
  options.example("", "After editing versions.yaml by hand");
  options.example("--check", "In a hook or a job");

  return [&](const GlobalOptions& global) {
    if (check && replace) {
      throw UsageError("--check writes nothing, so it does not go with --replace");
    }
    const Config config = load_config(global.config_file());
    if (check) {
      require_up_to_date(generate_workflows(config));
    } else {
      write_workflows(config, replace ? ForeignFiles::replace : ForeignFiles::refuse);
    }
    return 0;
  };
}

const Registration kRegistration(200, "workflows", declare_workflows,
                                 "Write .github/workflows/ from versions.yaml");

}  // namespace
}  // namespace wheelhouse
