#include "cli/command.hpp"
#include "config/load.hpp"
#include "executor/github/write.hpp"
#include "maintain/pin_program.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// Workflows run this check themselves, with whichever wheelhouse they get. So it fails those of another
/// version only if they would leave a component out.
void require_every_component(const Workflows& workflows) {
  for (const auto& [name, text] : workflows.text_by_name) {
    if (name.starts_with("build-") && !fs::exists(workflows.folder / name)) {
      throw Error("{} is missing; run `wheelhouse workflows`, and commit what it writes",
                  display_path(workflows.folder / name));
    }
  }
  warn(
      "another version of wheelhouse wrote {}. They still work; if this one is later, newer ones exist, and "
      "`wheelhouse workflows` writes them",
      display_path(workflows.folder));
}

void require_up_to_date(const Workflows& workflows) {
  const std::vector<WorkflowChange> changes = workflow_changes(workflows);
  for (const WorkflowChange& change : changes) {
    print_result(change.describe());
  }
  if (!changes.empty()) {
    throw Error("{} must change; run `wheelhouse workflows`, and commit what it writes",
                count_of(changes.size(), "workflow"))
        .see("workflows-must-change");
  }
  note(display_path(workflows.folder) + " is up to date");
}

Action declare_workflows(Options& options) {
  const auto& check = options.flag("--check", "Write nothing, and fail if the files are out of date");
  const auto& replace = options.flag(
      "--replace", "Overwrite files that have our names, and delete those of the tool that this replaces");
  const auto& pin =
      options.text("--pin", "TAG", "Have them download this release of wheelhouse, and not compile it");
  options.example("", "After editing versions.yaml by hand");
  options.example("--check", "In a hook or a job");

  return [&](const GlobalOptions& global) {
    if (check && (replace || !pin.empty())) {
      throw UsageError("--check writes nothing, so it does not go with {}", replace ? "--replace" : "--pin");
    }
    if (!pin.empty()) {
      pin_program(global.config_file(), pin);
    }
    const Config config = load_config(global.config_file());
    if (check) {
      (has_other_versions_workflows(config) ? require_every_component
                                            : require_up_to_date)(generate_workflows(config));
    } else if (pin.empty() || replace) {
      write_workflows(config, replace ? ForeignFiles::replace : ForeignFiles::refuse);
    }
    return 0;
  };
}

const Registration kWorkflows(200, "workflows", declare_workflows,
                              "Write .github/workflows/ from versions.yaml");

}  // namespace
}  // namespace wheelhouse
