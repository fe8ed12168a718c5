// The commands that only the generated workflows need.

#include "cli/store_option.hpp"
#include "executor/github/batches.hpp"
#include "executor/github/component_job.hpp"
#include "executor/github/event.hpp"
#include "executor/github/row_job.hpp"
#include "executor/github/steps.hpp"
#include "os/console.hpp"
#include "os/text.hpp"
#include "plan/report.hpp"

namespace wheelhouse {
namespace {

std::unique_ptr<Store> open_runs_store(const Config& config) {
  const std::string& bucket = config.github.store;
  return open_store(StoreUrl::parse(bucket.empty() ? "github:" + job_variable("GITHUB_REPOSITORY") : bucket),
                    config);
}

const std::string& required_text(Options& options, const char* name, const char* placeholder,
                                 const char* help) {
  const auto& text = options.text(name, placeholder, help);
  options.require(name);
  return text;
}

/// GitHub fails an empty matrix, so one without jobs is no output.
void output_matrix(std::string_view name, const std::string& json) {
  if (!json.empty()) {
    print_json(json);
    set_step_output(name, json);
  }
}

Action declare_start(Options& options) {
  const auto& task = required_text(options, "task", "update|sweep|index", "What the workflow is for");
  const auto& component = options.text("--component", "COMPONENT", "Only this and what it requires", "all");
  const auto& stages = options.text("--stages", "N", "How many stages the workflow has", "1");
  options.example("update --component demo", "After a push that concerns one component");

  return [&](const GlobalOptions& global) {
    if (!is_one_of(task, {"update", "sweep", "index"})) {
      throw UsageError("the task is update, sweep or index, not '{}'", task);
    }
    const size_t stage_count = parse_unsigned(stages).value_or(0);
    if (stage_count < 1 || stage_count > kMostMatrixJobs) {
      throw UsageError("--stages is a number from 1 to {}, not '{}'", kMostMatrixJobs, stages);
    }
    const RunPlan plan = plan_run(load_config(global.config_file()), task, component, stage_count);
    for (size_t stage = 0; stage < plan.stages.size(); ++stage) {
      output_matrix(fmt::format("stage{}", stage + 1), plan.stages[stage]);
    }
    if (plan.deploys) {
      set_step_output("deploys", "true");
    }
    return 0;
  };
}

Action declare_rows(Options& options) {
  const auto& json = required_text(options, "job", "JSON", "One of the jobs that ci-start prints");
  options.example(R"("$JOB")", "List the rows to build");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    const ComponentJob job = ComponentJob::parse(json);
    const std::unique_ptr<Store> store = open_runs_store(config);
    Pipeline pipeline(config, *store);
    const std::vector<Row> rows = job.rows(config);
    const std::vector<Step>& steps = job.publishes ? pipeline.plan(rows) : pipeline.plan_afresh(rows);
    for (const Step& step : steps) {
      note("{}: {}: {}", step.row().label(), step.verb(), step.reason());
    }
    if (const Batches batches(steps); batches.size() > 0) {
      output_matrix("rows", batches.rows(1, Batches::Wave::first));
      output_matrix("followers", batches.rows(1, Batches::Wave::followers));
    }
    pipeline.finish();
    return 0;
  };
}

Action declare_row_step(Options& options, void (*step)(const RowJob&, const Config&)) {
  const auto& row = required_text(options, "row", "JSON", "One of the rows that ci-rows prints");
  const auto& name =
      required_text(options, "job", "NAME", "Which of its jobs this is, like shard2 or attempt1");
  options.example(R"("$ROW" attempt1)", "In the row's first build job");

  return [&, step](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    step(RowJob(config, row, name), config);
    return 0;
  };
}

Action declare_prepare(Options& options) {
  return declare_row_step(options, [](const RowJob& job, const Config& /*config*/) { job.prepare(); });
}

Action declare_ci_build(Options& options) {
  return declare_row_step(
      options, [](const RowJob& job, const Config& config) { job.build(*open_runs_store(config)); });
}

Action declare_ci_publish(Options& options) {
  const auto& json = required_text(options, "job", "JSON", "One of the jobs that ci-start prints");
  const auto& from = required_text(options, "--from", "DIR", "Where the rows' wheels are, if any were built");
  options.example(R"("$JOB" --from built)", "After the job's rows have ended");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    const ComponentJob job = ComponentJob::parse(json);
    const std::unique_ptr<Store> store = open_runs_store(config);
    Pipeline pipeline(config, *store);
    pipeline.publish(job.rows(config), from, true);
    pipeline.finish();
    return 0;
  };
}

Action declare_deploy(Options& options) {
  const auto& artifact = required_text(options, "artifact", "ID", "The artifact that holds the site");
  options.example("1234", "After actions/upload-pages-artifact");

  return [&](const GlobalOptions& /*global*/) {
    const auto id = parse_unsigned(artifact);
    if (!id) {
      throw UsageError("an artifact's id is a number, not '{}'", artifact);
    }
    const std::string address = deploy_to_pages(*id);
    print_result(address);
    set_step_output("page_url", address);
    return 0;
  };
}

Action declare_review(Options& options) {
  options.example("", "In a pull request's job");

  return [](const GlobalOptions& global) {
    const Event event = Event::read();
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = open_runs_store(config);
    Pipeline pipeline(config, *store);
    const std::string report = markdown_report(pipeline.plan(all_rows(config)), store->name());
    pipeline.finish();
    add_to_job_summary(report);
    try {
      if (!event.own_pull_request.empty()) {
        keep_comment_up_to_date(job_variable("GITHUB_REPOSITORY") + "#" + event.own_pull_request, report);
      }
    } catch (const Error& error) {
      // Dependabot's token cannot write either.
      warn("{}. The plan is in the job's summary", error.what());
    }
    return 0;
  };
}

const Registration kStart(300, "ci-start", declare_start,
                          "Say which components a run builds, in which order");
const Registration kRows(301, "ci-rows", declare_rows, "Plan one of them, and print its rows as a matrix");
const Registration kPrepare(302, "ci-prepare", declare_prepare, "Check a row's runner, and set it up");
const Registration kCiBuild(303, "ci-build", declare_ci_build,
                            "Run a shard of a row, or an attempt at its build");
const Registration kCiPublish(304, "ci-publish", declare_ci_publish, "Publish what a component's rows built");
const Registration kDeploy(305, "ci-deploy", declare_deploy, "Deploy the site to GitHub Pages");
const Registration kReview(306, "ci-review", declare_review,
                           "Show a pull request's plan in its summary and a comment");

}  // namespace
}  // namespace wheelhouse
