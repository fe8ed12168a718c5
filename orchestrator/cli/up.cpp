#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/pipeline.hpp"
#include "executor/slurm/slurm_executor.hpp"
#include "site/site.hpp"

namespace wheelhouse {
namespace {

Executor choose_executor(const std::string& name, bool is_dry_run, const Config& config) {
  if (name == "local") {
    return {};
  }
  return is_dry_run ? slurm_dry_run(config) : slurm_executor(config);
}

Action declare_up(Options& options) {
  const auto& store_option = declare_store(options);
  const auto& out =
      options.text("--out", "URL_OR_DIR",
                   "Where the site goes: a folder, or s3://BUCKET/PREFIX (default: .wheelhouse/site)");
  const auto& on = options.text("--on", "EXECUTOR", "Where the builds run: local or slurm", "local");
  const auto& dry_run = options.flag("--dry-run", "With --on slurm, only print the scripts");
  const auto& filter = declare_row_filter(options);
  options.example("", "Bring the store and the site up to date");
  options.example("--component demo", "Build only one component");
  options.example("--on slurm", "Have a Slurm cluster build, or attach to the jobs that it has");

  return [&](const GlobalOptions& global) {
    if (on != "local" && on != "slurm") {
      throw UsageError("--on is '{}'; write local or slurm", on);
    }
    if (dry_run && on != "slurm") {
      throw UsageError("--dry-run needs --on slurm; `wheelhouse plan` says what would be built here");
    }
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = store_option.open(config);
    const StoreUrl site =
        out.empty() ? StoreUrl{.place = config.state_folder() / "site"} : StoreUrl::parse_site(out);
    Pipeline pipeline(config, *store);
    pipeline.update(
        select_rows(config, filter), [&] { write_store_site(config, *store, site); },
        choose_executor(on, dry_run, config));
    pipeline.finish();
    return 0;
  };
}

const Registration kUp(90, "up", declare_up, "Plan, build, publish and index, in one");

}  // namespace
}  // namespace wheelhouse
