#pragma once

#include "config/load.hpp"
#include "os/text.hpp"
#include "plan/job_graph.hpp"

namespace wheelhouse {

/// A repository and a store, in memory. Every source is git, and every builder is a.sh.
struct World {
  Config config;
  Catalog catalog;
  std::map<std::string, std::string> commits;
  std::string script = "1";

  /// Each of `components` is "name: key: value, ...".
  void configure(const std::vector<std::string>& components, const std::string& pythons = "3.12") {
    std::string text = "build_matrix:\n";
    for (const std::string& python : split_words(pythons)) {
      text += fmt::format("  - {{cuda: 13.0.2, python: '{}', torch: 2.11.0}}\n", python);
    }
    text += "components:\n";
    for (const std::string& component : components) {
      const auto [name, keys] = split_once(component, ":");
      text += fmt::format("  {}: {{url: a.git, ref: main, builder: a,{}}}\n", name, keys);
    }
    config = parse_config(text, "/versions.yaml");
  }

  std::vector<ResolvedRow> resolve() {
    return collect(all_rows(config), [&](const Row& row) {
      const std::string commit = "c" + commits[row.component.name];
      ResolvedRow resolved{.row = row, .source = {.revision = commit}, .inputs = inputs_of(row)};
      resolved.inputs.insert({{"commit", commit}, {"script a.sh", script}});
      resolved.required_ids = collect(required_rows(config, row), &Row::id);
      return resolved;
    });
  }

  std::vector<Step> plan() { return make_plan(resolve(), catalog); }

  Record record_of(const Step& step) const {
    const Slot slot = Slot::of(step.row());
    const std::string name =
        fmt::format("{}-1.0-{}-py3-none-any.whl", slot.component, catalog.records().size());
    return {.slot = slot,
            .serial = catalog.records().size() + 1,
            .fingerprint = step.resolved.fingerprint,
            .inputs = step.resolved.inputs,
            .ref = "main",
            .wheels = {{.name = WheelName::parse(name), .release = step.row().release_tag}},
            .import_check = ImportCheck()};
  }

  void publish(const Record& record) {
    catalog.add(record.wheels[0].release, Asset{.name = record.wheels[0].name.text()});
    catalog.add(record);
  }

  void publish_all() {
    for (const Step& step : plan()) {
      if (step.status.state != RowState::current) {
        publish(record_of(step));
      }
    }
  }
};

}  // namespace wheelhouse
