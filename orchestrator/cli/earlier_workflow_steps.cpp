// The commands that the workflows of release 318903a call.

#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/github/batches.hpp"
#include "executor/github/event.hpp"
#include "executor/github/steps.hpp"
#include "executor/pipeline.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

Action declare_ci_plan(Options& options) {
  const auto& store_option = declare_store(options);
  const auto& which =
      options.text("--rows", "missing|all", "Which to build: those that the store lacks, or all", "missing");
  const auto& out = options.text("--out", "FILE", "Where to write the batches of rows");
  options.require("--out");
  const auto& filter = declare_row_filter(options);
  options.example("--store github:OWNER/NAME --out plan.json", "Plan against the releases");

  return [&](const GlobalOptions& global) {
    if (which != "missing" && which != "all") {
      throw UsageError("--rows is missing or all, not '{}'", which);
    }
    const Config config = load_config(global.config_file());
    const std::vector<Row> rows = select_rows(config, filter);
    const std::unique_ptr<Store> store = store_option.open(config);
    Pipeline pipeline(config, *store);
    const std::vector<Step>& steps = which == "all" ? pipeline.plan_afresh(rows) : pipeline.plan(rows);
    for (const Step& step : steps) {
      print_result("{}: {}: {}", step.row().label(), step.verb(), step.reason());
    }
    const Batches batches(steps);
    batches.write(out);
    if (batches.size() > 0) {
      set_step_output("batches", batches.numbers());
    }
    pipeline.finish();
    return 0;
  };
}

Action declare_ci_batch(Options& options) {
  const auto& file = options.text("plan", "FILE", "What ci-plan wrote");
  const auto& number_text = options.text("batch", "NUMBER", "Which batch, from 1");
  options.require("plan");
  options.require("batch");
  options.example("plan.json 1", "The first batch");

  return [&](const GlobalOptions& /*global*/) {
    const Batches batches = Batches::read(file);
    const size_t number = parse_unsigned(number_text).value_or(0);
    if (number < 1 || number > batches.size()) {
      throw UsageError("{} has no batch {}; it has {}", file, number_text, batches.numbers());
    }
    for (const auto& [name, wave] :
         {std::pair{"rows", Batches::Wave::first}, {"followers", Batches::Wave::followers}}) {
      if (const std::string rows = batches.rows(number, wave); !rows.empty()) {
        print_json(rows);
        set_step_output(name, rows);
      }
    }
    return 0;
  };
}

Action declare_ci_runner(Options& options) {
  const auto& filter = declare_row_filter(options);
  options.example("--component demo --arch x86_64", "Before a build of these rows");

  return [&](const GlobalOptions& global) {
    prepare_runner(select_rows(load_config(global.config_file()), filter));
    return 0;
  };
}

Action declare_ci_report(Options& options) {
  const auto& file = options.text("report", "FILE", "What `plan --report` wrote");
  const auto& pull_request =
      options.text("--comment-on", "OWNER/NAME#N", "Put it in this pull request's comment instead");
  options.require("report");
  options.example("plan.md", "Add the plan to the job's summary");

  return [&](const GlobalOptions& /*global*/) {
    const std::string report = read_file(file);
    if (pull_request.empty()) {
      add_to_job_summary(report);
    } else {
      keep_comment_up_to_date(pull_request, report);
    }
    return 0;
  };
}

const Registration kCiPlan(320, "ci-plan", declare_ci_plan, "For earlier workflows: plan rows in batches");
const Registration kCiBatch(321, "ci-batch", declare_ci_batch, "For earlier workflows: print one batch");
const Registration kCiRunner(322, "ci-runner", declare_ci_runner, "For earlier workflows: check the runner");
const Registration kCiReport(323, "ci-report", declare_ci_report, "For earlier workflows: show a plan");

}  // namespace
}  // namespace wheelhouse
