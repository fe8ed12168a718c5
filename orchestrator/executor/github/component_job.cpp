#include "executor/github/component_job.hpp"

#include <nlohmann/json.hpp>

#include "executor/github/batches.hpp"
#include "executor/github/event.hpp"
#include "jobs/resolver.hpp"
#include "os/environment.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using OrderedJson = nlohmann::ordered_json;

/// How many builds must have ended, one after the other, before the last build of each component can start.
std::map<std::string, size_t> stages_of(const Config& config, const std::vector<Row>& rows) {
  const std::vector<Step> steps = judge_rows(Resolver(config).resolve_what_is_here(rows), Catalog());
  const JobGraph graph(steps, {.goal = JobKind::build});
  std::map<std::string, size_t> stages;
  for (const Job& job : graph.jobs()) {
    size_t& stage = stages[steps[job.step].row().component.name];
    for (const size_t need : job.needs) {
      stage = std::max(stage, stages[steps[graph.jobs()[need].step].row().component.name] + 1);
    }
  }
  return stages;
}

// Runs of one group take turns, and a newcomer displaces the run that waits. So only jobs that would do the
// same work share one.
std::string concurrency_group(const ComponentJob& job) {
  const RowFilter& filter = job.filter;
  return fmt::format("{} {} {} {} {} {}{}", filter.component, filter.arch, filter.python, filter.cuda,
                     filter.torch,
                     job.publishes ? "publish" : environment_variable("GITHUB_RUN_ID").value_or("trial"),
                     job.batch > 1 ? fmt::format(" {}", job.batch) : "");
}

void add_batches(OrderedJson& stage, const Config& config, ComponentJob job) {
  const std::vector<Row> rows = select_rows(config, job.filter);
  const size_t size = rows_per_batch(rows);
  const RowFilter& filter = job.filter;
  for (; (job.batch - 1) * size < rows.size(); ++job.batch) {
    stage.push_back({{"name", filter.component + (rows.size() > size ? fmt::format(" {}", job.batch) : "")},
                     {"group", concurrency_group(job)},
                     {"component", filter.component},
                     {"arch", filter.arch},
                     {"python", filter.python},
                     {"cuda", filter.cuda},
                     {"torch", filter.torch},
                     {"batch", job.batch},
                     {"publishes", job.publishes}});
  }
}

std::string matrix_of(const OrderedJson& stage) {
  if (stage.size() > kMostMatrixJobs) {
    throw Error(
        "a run can start {} components at once, and this one has {}; spread them over two repositories",
        kMostMatrixJobs, stage.size());
  }
  return stage.empty() ? "" : stage.dump();
}

}  // namespace

ComponentJob ComponentJob::parse(std::string_view json) try {
  const OrderedJson job = OrderedJson::parse(json);
  return {{job.at("component"), job.at("arch"), job.at("python"), job.at("cuda"), job.at("torch")},
          job.at("batch"),
          job.at("publishes")};
} catch (const OrderedJson::exception& error) {
  throw UsageError("this is not one of the jobs that `wheelhouse ci-start` prints: {}", error.what());
}

std::vector<Row> ComponentJob::rows(const Config& config) const {
  const std::vector<Row> all = select_rows(config, filter);
  const size_t size = rows_per_batch(all);
  std::vector<Row> own;
  for (size_t index = 0; index < all.size(); ++index) {
    if (index / size + 1 == batch) {
      own.push_back(all[index]);
    }
  }
  return own;
}

RunPlan plan_run(const Config& config, std::string_view task, const std::string& component,
                 size_t stage_count) {
  if (task == "index") {
    return {.deploys = true};
  }
  const Event event = Event::read();
  const bool publishes = task == "update" && event.input("publish") != "false" &&
                         (event.is_push || event.ref == "refs/heads/" + config.github.branch);
  const auto choice = [&](const char* name) { return event.input(name).empty() ? "all" : event.input(name); };
  RowFilter filter{component, choice("arch"), choice("python"), choice("cuda"), choice("torch")};
  std::vector<OrderedJson> stages(stage_count, OrderedJson::array());
  for (const auto& [name, stage] : stages_of(config, select_rows(config, filter))) {
    // A trial publishes nothing, so its jobs build what they require themselves.
    OrderedJson& jobs = stages.at(publishes ? std::min(stage, stage_count - 1) : 0);
    if (component == "all" || name == component) {
      filter.component = name;
      add_batches(jobs, config, {.filter = filter, .publishes = publishes});
    } else if (publishes) {
      add_batches(jobs, config, {.filter = {.component = name}, .publishes = true});
    }
  }
  return {collect(stages, matrix_of), publishes};
}

size_t count_stages(const Config& config) {
  size_t count = 1;
  for (const auto& [name, stage] : stages_of(config, all_rows(config))) {
    count = std::max(count, stage + 1);
  }
  return count;
}

}  // namespace wheelhouse
