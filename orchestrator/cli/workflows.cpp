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

class WorkflowsCommand : public Command {
 public:
  void declare(Options& options) override {
    options.flag("--check", check_, "Write nothing, and fail if the files are out of date");
    options.flag("--replace", replace_,
                 "Overwrite files that have our names, and delete those of the tool that this replaces");
    options.example("", "After editing versions.yaml by hand");
    options.example("--check", "In a hook or a job");
  }

  int run(const GlobalOptions& global) override {
    if (check_ && replace_) {
      throw UsageError("--check writes nothing, so it does not go with --replace");
    }
    const Config config = load_config(global.config_file());
    if (check_) {
      require_up_to_date(generate_workflows(config));
    } else {
      write_workflows(config, replace_ ? ForeignFiles::replace : ForeignFiles::refuse);
    }
    return 0;
  }

 private:
  bool check_ = false;
  bool replace_ = false;
};

const Registration<WorkflowsCommand> kRegistration(200, "workflows",
                                                   "Write .github/workflows/ from versions.yaml");

}  // namespace
}  // namespace wheelhouse
