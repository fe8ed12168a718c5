#include "index/verify.hpp"

#include "cli/store_option.hpp"
#include "config/load.hpp"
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
    print_result(fmt::format("{}: {}", heading, line));
  }
}

class Verify : public Command {
 public:
  void declare(Options& options) override {
    store_.declare(options);
    options.option("--index", "URL_OR_DIR", index_, "Also check this site against the store");
    options.flag("--complete", complete_, "Also fail if a row has no wheel");
    options.flag("--json", json_, "Print JSON");
    options.example("--index .wheelhouse/site --complete", "Is every row published, undamaged and listed?");
  }

  int run(const GlobalOptions& global) override {
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = store_.open(config);
    if (store_.given() || !index_.empty()) {
      store->require_existing();
    }
    const Catalog catalog = Catalog::read(*store);

    std::vector<std::string> problems = verify_store(*store, catalog);
    if (!index_.empty()) {
      const std::vector<std::string> of_site = verify_site(list_store(config, *store, catalog), index_);
      problems.insert(problems.end(), of_site.begin(), of_site.end());
    }
    const std::vector<std::string> missing = rows_without_wheels(config, catalog);
    const std::vector<std::string> unrecorded = unrecorded_wheels(catalog);
    const bool ok = problems.empty() && (!complete_ || missing.empty());

    if (json_) {
      print_json(indented_json({{"ok", ok},
                                {"problems", problems},
                                {"rows_without_wheels", missing},
                                {"unrecorded_wheels", unrecorded}}));
    } else {
      print_each("problem", problems);
      print_each("no wheel", missing);
      print_each("no record, so not indexed", unrecorded);
      print_result(fmt::format("checked {}{}: {}", count_of(catalog.records().size(), "record"),
                               index_.empty() ? "" : " and the index", count_of(problems.size(), "problem")));
    }
    return ok ? 0 : 1;
  }

 private:
  StoreOption store_;
  std::string index_;
  bool complete_ = false;
  bool json_ = false;
};

const Registration<Verify> kVerify(120, "verify", "Check records, files and an index against each other");

}  // namespace
}  // namespace wheelhouse
