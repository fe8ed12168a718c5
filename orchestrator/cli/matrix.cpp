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
    note("{} {} ({}): {}", step.builds() ? "Keeping" : "Skipping", row.label(), row.release_tag,
         step.reason());
    if (step.builds()) {
      rows.push_back(row);
    }
  }
  return rows;
}

std::unique_ptr<Store> open_repository(const Config& config, const std::string& given) {
  const std::string name = given.empty() ? environment_variable("GITHUB_REPOSITORY").value_or("") : given;
  if (name.empty()) {
    throw UsageError("--skip-existing-releases and --report need --repo OWNER/NAME, or GITHUB_REPOSITORY");
  }
  return open_store({StoreUrl::Kind::github, name}, config);
}

std::vector<Step> plan(const Config& config, const std::vector<Row>& rows, Store& store, bool trusts_wheels) {
  Pipeline pipeline(config, store);
  std::vector<Step> steps = pipeline.plan(rows);
  pipeline.finish();
  if (!trusts_wheels) {
    check_imported_gpu_code(steps, store, pipeline.catalog());
  }
  std::erase_if(steps, [](const Step& step) { return !step.resolved.is_chosen; });
  return steps;
}

Action declare_matrix(Options& options) {
  const auto& filter = declare_row_filter(options);
  const auto& list_components = options.flag("--list-components", "Print the components' names instead");
  const auto& github_output =
      options.flag("--github-output", "Also append matrix and has_builds to $GITHUB_OUTPUT");
  const auto& skip_existing =
      options.flag("--skip-existing-releases", "Leave out the rows that `plan` would skip");
  const auto& repository =
      options.text("--repo", "OWNER/NAME", "Whose releases to look at (default: $GITHUB_REPOSITORY)");
  const auto& trust_wheels =
      options.flag("--no-verify-wheels", "Do not download another tool's wheels to check their GPU code");
  const auto& report =
      options.text("--report", "PATH", "Write the plan there as Markdown, and print nothing");
  options.accepts_prefixes = true;
  options.example("--component demo --arch x86_64", "One component's rows, as JSON");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    if (list_components) {
      for (const std::string& name : config.component_names()) {
        print_result(name);
      }
      return 0;
    }
    std::vector<Row> rows = select_rows(config, filter);
    if (!report.empty()) {
      const std::unique_ptr<Store> store = open_repository(config, repository);
      write_file(report, markdown_report(plan(config, rows, *store, trust_wheels), store->name()));
      return 0;
    }
    if (skip_existing) {
      rows = rows_to_build(plan(config, rows, *open_repository(config, repository), trust_wheels));
    }
    const std::string matrix = github_matrix(rows);
    print_json(matrix);
    if (github_output) {
      append_github_output(fmt::format("matrix={}\nhas_builds={}\n", matrix, !rows.empty()));
    }
    return 0;
  };
}

const Registration kMatrix(20, "matrix", declare_matrix, "Print the GitHub Actions matrix");

}  // namespace
}  // namespace wheelhouse
