#include <algorithm>
#include <nlohmann/json.hpp>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "manual/explanations.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

nlohmann::ordered_json explanation_json(const Explanation& entry) {
  auto details = nlohmann::ordered_json::object();
  for (const auto& [label, text] : entry.details) {
    details[label] = text;
  }
  return {{"kind", entry.kind},       {"section", entry.section}, {"name", entry.name},
          {"meaning", entry.meaning}, {"details", details},       {"page", entry.page}};
}

void print_explanations(const std::vector<Explanation>& entries) {
  for (const Explanation& entry : entries) {
    print_result("{}{} ({}; {})\n  {}", &entry == entries.data() ? "" : "\n", entry.name, entry.kind,
                 entry.section, replace_all(entry.meaning, "\n", "\n  "));
    for (const auto& [label, text] : entry.details) {
      print_result("  {}: {}", label, text);
    }
    print_result("  see {}", entry.page);
  }
}

std::vector<Explanation> explanations_of(const std::string& name) {
  std::vector<Explanation> entries = all_explanations();
  std::vector<std::string> known;
  for (const Explanation& entry : entries) {
    std::ranges::move(entry.names(), std::back_inserter(known));
  }
  // As it may be pasted: "[undefined-symbol]", or "undefined symbol" from Python's error.
  const std::string typed = join(split_words(name, "[] "), "-");
  std::erase_if(entries, [&](const Explanation& entry) { return !entry.is_called(typed); });
  if (entries.empty()) {
    throw UsageError("there is no explanation of '{}'; {}`wheelhouse explain` lists those that there are",
                     name, suggestion_for(typed, known));
  }
  return entries;
}

Action declare_explain(Options& options) {
  const auto& name = options.text("name", "TOPIC", "What to explain (default: list them all)");
  const auto& as_json = options.flag("--json", "Print JSON");
  options.example("undefined-symbol", "What does that finding of the audit mean, and what cures it?");
  options.example("max_jobs", "A key of versions.yaml, and its default");

  return [&](const GlobalOptions& /*global*/) {
    const std::vector<Explanation> entries = name.empty() ? all_explanations() : explanations_of(name);
    if (as_json) {
      print_json(nlohmann::ordered_json(collect(entries, explanation_json)).dump(2));
    } else if (name.empty()) {
      print_table(collect(entries, [](const Explanation& entry) {
        return std::vector<std::string>{entry.kind, entry.name};
      }));
    } else {
      print_explanations(entries);
    }
    return 0;
  };
}

const Registration kExplain(225, "explain", declare_explain,
                            "Explain a finding, an error, a key of versions.yaml, a variable or a recipe");

}  // namespace
}  // namespace wheelhouse
