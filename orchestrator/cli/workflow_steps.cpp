// The commands that only the generated workflows need.

#include <algorithm>

#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/github/batches.hpp"
#include "executor/github/steps.hpp"
#include "executor/pipeline.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

void set_output_if_in_job(std::string_view name, std::string_view value) {
  if (environment_variable("GITHUB_OUTPUT")) {
    append_github_output(fmt::format("{}={}\n", name, value));
  }
}

class CiPlan : public Command {
 public:
  void declare(Options& options) override {
    store_.declare(options);
    options.option("--rows", "missing|all", rows_, "Which to build: those that the store lacks, or all");
    options.option("--out", "FILE", out_, "Where to write the batches of rows");
    options.require("--out");
    declare_row_filter(options, filter_);
    options.example("--store github:OWNER/NAME --out plan.json", "Plan against the releases");
  }

  int run(const GlobalOptions& global) override {
    if (rows_ != "missing" && rows_ != "all") {
      throw UsageError("--rows is missing or all, not '{}'", rows_);
    }
    const Config config = load_config(global.config_file());
    const std::vector<Row> rows = select_rows(config, filter_);
    const std::unique_ptr<Store> store = store_.open(config);
    Pipeline pipeline(config, *store);
    const std::vector<Step>& steps = rows_ == "all" ? pipeline.plan_afresh(rows) : pipeline.plan(rows);
    for (const Step& step : steps) {
      print_result(fmt::format("{}: {}: {}", step.row().label(), step.verb(), step.reason()));
    }
    const Batches batches(steps);
    batches.write(out_);
    if (batches.size() > 0) {
      set_output_if_in_job("batches", batches.numbers());
    }
    pipeline.finish();
    return 0;
  }

 private:
  StoreOption store_;
  std::string rows_ = "missing";
  std::string out_;
  RowFilter filter_;
};

class CiBatch : public Command {
 public:
  void declare(Options& options) override {
    options.option("plan", "FILE", file_, "What ci-plan wrote");
    options.option("batch", "NUMBER", number_, "Which batch, from 1");
    options.require("plan");
    options.require("batch");
    options.example("plan.json 1", "The first batch");
  }

  int run(const GlobalOptions& /*global*/) override {
    const Batches batches = Batches::read(file_);
    const size_t number = parse_unsigned(number_).value_or(0);
    if (number < 1 || number > batches.size()) {
      throw UsageError("{} has no batch {}; it has {}", file_, number_, batches.numbers());
    }
    for (const auto& [name, wave] :
         {std::pair{"rows", Batches::Wave::first}, {"followers", Batches::Wave::followers}}) {
      if (const std::string rows = batches.rows(number, wave); !rows.empty()) {
        print_json(rows);
        set_output_if_in_job(name, rows);
      }
    }
    return 0;
  }

 private:
  std::string file_;
  std::string number_;
};

class CiRunner : public Command {
 public:
  void declare(Options& options) override {
    declare_row_filter(options, filter_);
    options.example("--component demo --arch x86_64", "Before a build of these rows");
  }

  int run(const GlobalOptions& global) override {
    std::ranges::for_each(select_rows(load_config(global.config_file()), filter_), require_runner_arch);
    if (is_hosted_runner()) {
      make_room_on_hosted_runner();
    } else {
      note("this is not one of GitHub's hosted runners, so its disk and swap stay as they are");
    }
    return 0;
  }

 private:
  RowFilter filter_;
};

class CiReport : public Command {
 public:
  void declare(Options& options) override {
    options.option("report", "FILE", file_, "What `plan --report` wrote");
    options.option("--comment-on", "OWNER/NAME#N", pull_request_,
                   "Put it in this pull request's comment instead");
    options.require("report");
    options.example("plan.md", "Add the plan to the job's summary");
  }

  int run(const GlobalOptions& /*global*/) override {
    const std::string report = read_file(file_);
    if (pull_request_.empty()) {
      add_to_job_summary(report);
    } else {
      keep_comment_up_to_date(pull_request_, report);
    }
    return 0;
  }

 private:
  std::string file_;
  std::string pull_request_;
};

const Registration<CiPlan> kCiPlan(300, "ci-plan", "Plan, and put the rows to build in batches");
const Registration<CiBatch> kCiBatch(301, "ci-batch", "Print one batch's rows as a matrix");
const Registration<CiRunner> kCiRunner(302, "ci-runner", "Check the runner's CPU, and make room on it");
const Registration<CiReport> kCiReport(303, "ci-report", "Show a plan in the summary or a comment");

}  // namespace
}  // namespace wheelhouse
