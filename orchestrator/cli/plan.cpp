#include <algorithm>

#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/pipeline.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/json_values.hpp"
#include "os/text.hpp"
#include "plan/report.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

void print_plan_as_json(const std::vector<Step>& steps) {
  Json rows = Json::array();
  for (const Step& step : steps) {
    const Row& row = step.row();
    const Source& source = step.resolved.source;
    const std::vector<std::string> needs =
        collect(step.needs, [&](size_t need) { return steps[need].row().id(); });
    rows.push_back({{"component", row.component.name},
                    {"arch", row.target.arch.text()},
                    {"python", row.target.python.text()},
                    {"cuda", row.target.cuda},
                    {"torch", row.target.torch},
                    {"action", step.verb()},
                    {"reason", step.reason()},
                    {"publish_again", step.publishes_again()},
                    {"release_tag", row.release_tag},
                    {"commit", source.kind == SourceKind::git ? Json(source.revision) : Json()},
                    {"fingerprint", step.resolved.fingerprint.text()},
                    {"id", row.id()},
                    {"needs", needs}});
  }
  print_json(indented_json(rows));
}

void print_plan(const std::vector<Step>& steps) {
  Table table{{"COMPONENT", "ARCH", "PYTHON", "CUDA", "TORCH", "ACTION", "REASON"}};
  for (const Step& step : steps) {
    const Row& row = step.row();
    table.push_back({row.component.name, row.target.arch.text(), row.target.python.text(), row.target.cuda,
                     row.target.torch, step.verb(), step.reason()});
  }
  print_table(table);
  const auto builds = static_cast<size_t>(std::ranges::count_if(steps, &Step::builds));
  note("{} to build, {} to skip", count_of(builds, "row"), steps.size() - builds);
}

Action declare_plan(Options& options) {
  const auto& store_option = declare_store(options);
  const auto& as_json = options.flag("--json", "Print JSON");
  const auto& report = options.text("--report", "PATH", "Also write the plan there, as Markdown");
  const auto& filter = declare_row_filter(options);
  options.example("", "What would `up` build?");
  options.example("--store github:OWNER/NAME --json", "The same against a repository's releases, as JSON");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = store_option.open(config);
    Pipeline pipeline(config, *store);
    const std::vector<Step>& steps = pipeline.plan(select_rows(config, filter));
    pipeline.finish();
    if (!report.empty()) {
      write_file(report, markdown_report(steps, store->name()));
    }
    (as_json ? print_plan_as_json : print_plan)(steps);
    if (config.components.empty()) {
      note("there is no component yet; see `wheelhouse add --help`");
    }
    return 0;
  };
}

const Registration kPlan(40, "plan", declare_plan, "Say which rows need building, and why");

}  // namespace
}  // namespace wheelhouse
