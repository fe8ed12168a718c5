#include "index/verify.hpp"

#include <nlohmann/json.hpp>

#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "index/store_listing.hpp"
#include "jobs/resolve.hpp"
#include "os/console.hpp"
#include "os/text.hpp"
#include "plan/fingerprint.hpp"
#include "plan/takeover.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

/// A branch that has moved since does not count against it, so a remote is asked only about another ref.
bool is_build_of(const Config& config, const Row& row, const Record& record, Sources& sources) {
  Inputs inputs = repository_inputs(config, row);
  if (record.ref == row.component.ref) {
    return without_source(record.inputs) == inputs;
  }
  add_source_input(inputs, sources.resolve(row));
  return record.inputs == inputs;
}

std::vector<std::string> rows_without_wheels(const Config& config, const Catalog& catalog) {
  Sources sources(config);
  std::vector<std::string> labels;
  for (const Row& row : all_rows(config)) {
    const auto history = catalog.history(Slot::of(row));
    const LegacyBuild* legacy = legacy_build_of(row, catalog);
    const bool has_legacy_wheel = legacy != nullptr && legacy->target.stack() == row.target.stack();
    if (!has_legacy_wheel && (history.empty() || !catalog.is_whole(history.back()) ||
                              !is_build_of(config, row, history.back(), sources))) {
      labels.push_back(row.label());
    }
  }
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
    if (!store_.given().empty() || !index_.empty()) {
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
      const Json result = {{"ok", ok},
                           {"problems", problems},
                           {"rows_without_wheels", missing},
                           {"unrecorded_wheels", unrecorded}};
      print_json(result.dump(2, ' ', false, Json::error_handler_t::replace));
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
