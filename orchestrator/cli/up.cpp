#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/pipeline.hpp"
#include "site/site.hpp"

namespace wheelhouse {
namespace {

Action declare_up(Options& options) {
  const auto& store_option = declare_store(options);
  const auto& out =
      options.text("--out", "URL_OR_DIR",
                   "Where the site goes: a folder, or s3://BUCKET/PREFIX (default: .wheelhouse/site)");
  const auto& filter = declare_row_filter(options);
  options.example("", "Bring the store and the site up to date");
  options.example("--component demo", "Build only one component");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = store_option.open(config);
    const StoreUrl site =
        out.empty() ? StoreUrl{.place = config.state_folder() / "site"} : StoreUrl::parse_site(out);
    Pipeline pipeline(config, *store);
    pipeline.update(select_rows(config, filter), [&] { write_store_site(config, *store, site); });
    pipeline.finish();
    return 0;
  };
}

const Registration kUp(90, "up", declare_up, "Plan, build, publish and index, in one");

}  // namespace
}  // namespace wheelhouse
