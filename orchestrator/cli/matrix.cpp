#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "compat/outputs.hpp"
#include "executor/pipeline.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "plan/report.hpp"

namespace wheelhouse {
namespace {

std::vector<Row> rows_to_build(const std::vector<Step>& steps) {
  std::vector<Row> rows;
  for (const Step& step : steps) {
    const Row& row = step.row();
    note(fmt::format("{} {} ({}): {}", step.builds() ? "Keeping" : "Skipping", row.label(), row.release_tag,
                     step.reason()));
    if (step.builds()) {
      rows.push_back(row);
    }
  }
  return rows;
}

class MatrixCommand : public Command {
 public:
  void declare(Options& options) override {
    declare_row_filter(options, filter_);
    options.flag("--list-components", list_components_, "Print the components' names instead");
    options.flag("--github-output", github_output_, "Also append matrix and has_builds to $GITHUB_OUTPUT");
    options.flag("--skip-existing-releases", skip_existing_, "Leave out the rows that `plan` would skip");
    options.option("--repo", "OWNER/NAME", repository_,
                   "Whose releases to look at (default: $GITHUB_REPOSITORY)");
    options.flag("--no-verify-wheels", trust_wheels_,
                 "Do not download another tool's wheels to check their GPU code");
    options.option("--report", "PATH", report_, "Write the plan there as Markdown, and print nothing");
    options.accepts_prefixes = true;
    options.example("--component demo --arch x86_64", "One component's rows, as JSON");
  }

  int run(const GlobalOptions& global) override {
    const Config config = load_config(global.config_file());
    if (list_components_) {
      for (const std::string& name : config.component_names()) {
        print_result(name);
      }
      return 0;
    }
    std::vector<Row> rows = select_rows(config, filter_);
    if (!report_.empty()) {
      const std::unique_ptr<Store> store = open_repository(config);
      write_file(report_, markdown_report(plan(config, rows, *store), store->name()));
      return 0;
    }
    if (skip_existing_) {
      rows = rows_to_build(plan(config, rows, *open_repository(config)));
    }
    const std::string matrix = github_matrix(rows);
    print_json(matrix);
    if (github_output_) {
      append_github_output(fmt::format("matrix={}\nhas_builds={}\n", matrix, !rows.empty()));
    }
    return 0;
  }

 private:
  std::unique_ptr<Store> open_repository(const Config& config) const {
    const std::string name =
        repository_.empty() ? environment_variable("GITHUB_REPOSITORY").value_or("") : repository_;
    if (name.empty()) {
      throw UsageError("--skip-existing-releases and --report need --repo OWNER/NAME, or GITHUB_REPOSITORY");
    }
    return open_store({StoreUrl::Kind::github, name}, config);
  }

  std::vector<Step> plan(const Config& config, const std::vector<Row>& rows, Store& store) const {
    Pipeline pipeline(config, store);
    std::vector<Step> steps = pipeline.plan(rows);
    pipeline.finish();
    if (!trust_wheels_) {
      check_imported_gpu_code(steps, store, pipeline.catalog());
    }
    std::erase_if(steps, [](const Step& step) { return !step.resolved.is_chosen; });
    return steps;
  }

  RowFilter filter_;
  bool list_components_ = false;
  bool github_output_ = false;
  bool skip_existing_ = false;
  bool trust_wheels_ = false;
  std::string repository_;
  std::string report_;
};

const Registration<MatrixCommand> kRegistration(20, "matrix", "Print the GitHub Actions matrix");

}  // namespace
}  // namespace wheelhouse
