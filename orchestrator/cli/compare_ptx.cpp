#include <algorithm>
#include <ranges>

#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "executor/pipeline.hpp"
#include "os/console.hpp"
#include "os/text.hpp"
#include "plan/job_graph.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kDifferencesShown = 5;

void print_comparison(const PtxComparison& comparison) {
  const std::vector<std::string>& differences = comparison.differences;
  print_result("{}: {}: {} ({})", comparison.file, comparison.pair,
               shown_verdict(differences.empty(), "same", "differs"), count_of(comparison.kernels, "kernel"));
  for (const std::string& difference : differences | std::views::take(kDifferencesShown)) {
    print_result("  " + difference);
  }
  if (differences.size() > kDifferencesShown) {
    print_result("  and {} more", differences.size() - kDifferencesShown);
  }
}

/// Rows that differ only in Python have the same GPU code.
std::vector<Row> rows_to_compare(const std::vector<Row>& chosen) {
  std::vector<Row> rows;
  std::set<std::string> seen;
  for (const Row& row : chosen) {
    if (!row.settings.ptx_from.empty() && !seen.contains(objects_name(row)) && can_build_here(row)) {
      seen.insert(objects_name(row));
      rows.push_back(row);
    }
  }
  if (rows.empty()) {
    throw Error(
        "none of the chosen rows that this host can build has ptx_from; write the pairs to try in "
        "versions.yaml, "
        "as in ptx_from: {{\"9.0\": \"8.0\"}}");
  }
  return rows;
}

Action declare_compare_ptx(Options& options) {
  const auto& shard_text = options.text("--shard", "I/N", "Only compare share I of N of the CUDA files");
  const auto& filter = declare_row_filter(options);
  options.example("--component demo", "Find out whether that component's ptx_from changes any kernel");

  return [&](const GlobalOptions& global) {
    const Shard shard = shard_text.empty() ? Shard() : Shard::parse(shard_text);
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = StoreOption().open(config);
    Pipeline pipeline(config, *store);
    bool all_hold = true;
    for (const Row& row : rows_to_compare(select_rows(config, filter))) {
      pipeline.build({row}, {.compile = {.shard = shard, .compares_ptx = true}});
      pipeline.finish();
      const auto comparisons = ptx_comparisons(config, row, shard);
      if (comparisons.empty()) {
        throw Error(
            "{}: nothing was compared, as the launcher saw no file that is compiled for both GPUs of a pair",
            row.label());
      }
      std::ranges::for_each(comparisons, print_comparison);
      const auto same =
          std::ranges::count_if(comparisons, [](const auto& one) { return one.differences.empty(); });
      print_result("{}: the machine code is the same in {} of {}", row.label(), same,
                   count_of(comparisons.size(), "comparison"));
      all_hold = all_hold && same == std::ssize(comparisons);
    }
    return all_hold ? 0 : 1;
  };
}

const Registration kComparePtx(55, "compare-ptx", declare_compare_ptx,
                               "Compare the machine code with and without ptx_from");

}  // namespace
}  // namespace wheelhouse
