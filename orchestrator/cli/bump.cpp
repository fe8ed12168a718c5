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
  print_result("{} to build, {} to skip, and their tags:", count_of(builds, "row"), steps.size() - builds);
  print_table(table, "  ");
}

Action declare_bump(Options& options) {
  const auto& name = options.text("name", "COMPONENT", "The component");
  const auto& ref =
      options.text("ref", "REF", "A tag, branch, commit or version (default: the newest release)");
  const auto& check = options.flag("--check", "Change nothing; list what is behind its newest release");
  const auto& store_option = declare_store(options);
  options.example("--check", "List what is behind");
  options.example("demo v2.8.3", "Move a component to a tag");

  return [&](const GlobalOptions& global) {
    if (check && !ref.empty()) {
      throw UsageError("--check changes nothing, so it takes no ref");
    }
    if (check) {
      return report_standings(load_config(global.config_file()), name.empty() ? "all" : name);
    }
    if (name.empty() || name == "all") {
      throw UsageError("name one component; `wheelhouse bump --check` lists those that are behind");
    }
    check_option("REF", ref, values::line);
    ConfigEdit edit(global.config_file());
    const std::vector<Step> steps = bump_component(edit, name, ref, *store_option.open(edit.before()));
    const std::string old_ref = select_rows(edit.before(), {.component = name}).front().component.ref;
    if (steps.empty()) {
      print_result("{} is already at {}{}", name, old_ref, ref.empty() ? ", and no release is newer" : "");
      return 0;
    }
    print_result("\n{}: {} -> {}", name, old_ref, steps.front().resolved.row.component.ref);
    print_steps(steps);
    return 0;
  };
}

const Registration kBump(190, "bump", declare_bump,
                         "Move a component to another ref, or see which are behind");

}  // namespace
}  // namespace wheelhouse
