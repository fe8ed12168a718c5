#include "index/verify.hpp"

#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "index/conflicts.hpp"
#include "index/store_listing.hpp"
#include "jobs/resolver.hpp"
#include "os/console.hpp"
#include "os/json_values.hpp"
#include "os/text.hpp"
#include "plan/plan.hpp"

namespace wheelhouse {
namespace {

std::vector<std::string> rows_without_wheels(const Config& config, const Catalog& catalog) {
  // A branch that has moved since does not count against a row, so a remote is asked only about another ref.
  const SourceRule rule{[&](const Row& row) {
    const auto history = catalog.history(Slot::of(row));
    return !history.empty() && history.back().ref != row.component.ref;
  }};
  Failures failures;
  std::vector<std::string> labels;
  for (const Step& step : judge_rows(Resolver(config).resolve(all_rows(config), failures, rule), catalog)) {
    if (step.status.state != RowState::current) {
      labels.push_back(step.row().label());
    }
  }
  failures.throw_if_any();
  return labels;
}

void print_each(std::string_view heading, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    print_result("{}: {}", heading, line);
  }
}

Action declare_verify(Options& options) {
  const auto& store_option = declare_store(options);
  const auto& index = options.text("--index", "URL_OR_DIR", "Also check this site against the store");
  const auto& complete = options.flag("--complete", "Also fail if a row has no wheel");
  const auto& as_json = options.flag("--json", "Print JSON");
  options.example("--index .wheelhouse/site --complete", "Is every row published, undamaged and listed?");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = store_option.open(config);
    if (store_option.given() || !index.empty()) {
      store->require_existing();
    }
    const Catalog catalog = Catalog::read(*store);

    std::vector<std::string> problems = verify_store(*store, catalog);
    if (!index.empty()) {
      const std::vector<std::string> of_site = verify_site(list_store(config, *store, catalog), index);
      problems.insert(problems.end(), of_site.begin(), of_site.end());
    }
    const std::vector<std::string> missing = rows_without_wheels(config, catalog);
    const std::vector<std::string> unrecorded = unrecorded_wheels(catalog);
    const std::vector<std::string> conflicts = find_conflicts(config, *store, catalog, FileLists::whole);
    const bool ok = problems.empty() && (!complete || missing.empty());

    if (as_json) {
      print_json(indented_json({{"ok", ok},
                                {"problems", problems},
                                {"rows_without_wheels", missing},
                                {"unrecorded_wheels", unrecorded},
                                {"warnings", conflicts}}));
    } else {
      for (const std::string& conflict : conflicts) {
        warn(conflict);
      }
      print_each("problem", problems);
      print_each("no wheel", missing);
      print_each("no record, so not indexed", unrecorded);
      print_result("checked {}{}: {}", count_of(catalog.records().size(), "record"),
                   index.empty() ? "" : " and the index", count_of(problems.size(), "problem"));
    }
    return ok ? 0 : 1;
  };
}

const Registration kVerify(120, "verify", declare_verify,
                           "Check records, files and an index against each other");

}  // namespace
}  // namespace wheelhouse
