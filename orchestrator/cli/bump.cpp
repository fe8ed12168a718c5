#include "maintain/bump.hpp"

#include <algorithm>

#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/values.hpp"
#include "maintain/releases.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

const char* describe(Standing::Kind kind) {
  switch (kind) {
    case Standing::Kind::current:
      return "up to date";
    case Standing::Kind::behind:
      return "behind";
    case Standing::Kind::unversioned:
      return "not at a release";
    default:
      return "in this repository";
  }
}

/// Returns the exit status.
int report_standings(const Config& config, const std::string& name) {
  Table table{{"COMPONENT", "REF", "NEWEST", "STATE"}};
  bool found_problem = false;
  for (const Row& row : select_rows(config, {.component = name})) {
    const Component& component = row.component;
    if (table.size() > 1 && table.back().front() == component.name) {
      continue;
    }
    try {
      const Standing standing = standing_of(config, row);
      table.push_back(
          {component.name, component.ref, standing.newest.value_or("-"), describe(standing.kind)});
      found_problem = found_problem || standing.kind == Standing::Kind::behind;
    } catch (const Error& error) {
      report_error(fmt::format("{}: {}", component.name, error.what()));
      table.push_back({component.name, component.ref, "-", "unknown"});
      found_problem = true;
    }
  }
  print_table(table);
  return found_problem ? 1 : 0;
}

void print_steps(const std::vector<Step>& steps) {
  Table table;
  for (const Step& step : steps) {
    table.push_back({step.row().label(), step.row().release_tag, step.verb(), step.reason()});
  }
  const auto builds = static_cast<size_t>(std::ranges::count_if(steps, &Step::builds));
  print_result(fmt::format("{} to build, {} to skip, and their tags:", count_of(builds, "row"),
                           steps.size() - builds));
  print_table(table, "  ");
}

class BumpCommand : public Command {
 public:
  void declare(Options& options) override {
    options.option("name", "COMPONENT", name_, "The component");
    options.option("ref", "REF", ref_, "A tag, branch, commit or version (default: the newest release)");
    options.flag("--check", check_, "Change nothing; list what is behind its newest release");
    store_.declare(options);
    options.example("--check", "List what is behind");
    options.example("demo v2.8.3", "Move a component to a tag");
  }

  int run(const GlobalOptions& global) override {
    if (check_ && !ref_.empty()) {
      throw UsageError("--check changes nothing, so it takes no ref");
    }
    if (check_) {
      return report_standings(load_config(global.config_file()), name_.empty() ? "all" : name_);
    }
    if (name_.empty() || name_ == "all") {
      throw UsageError("name one component; `wheelhouse bump --check` lists those that are behind");
    }
    check_option("REF", ref_, values::line);
    ConfigEdit edit(global.config_file());
    const std::vector<Step> steps = bump_component(edit, name_, ref_, *store_.open(edit.before()));
    const std::string old_ref = select_rows(edit.before(), {.component = name_}).front().component.ref;
    if (steps.empty()) {
      print_result(fmt::format("{} is already at {}{}", name_, old_ref,
                               ref_.empty() ? ", and no release is newer" : ""));
      return 0;
    }
    print_result(fmt::format("\n{}: {} -> {}", name_, old_ref, steps.front().resolved.row.component.ref));
    print_steps(steps);
    return 0;
  }

 private:
  std::string name_;
  std::string ref_;
  bool check_ = false;
  StoreOption store_;
};

const Registration<BumpCommand> kRegistration(190, "bump",
                                              "Move a component to another ref, or see which are behind");

}  // namespace
}  // namespace wheelhouse
