#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "executor/pipeline.hpp"

namespace wheelhouse {
namespace {

Action declare_fetch(Options& options) {
  const auto& requirements =
      options.texts("--with", "REQUIREMENT", "Also this package, which a builder names only when it runs");
  const auto& store_option =
      declare_store(options, "Where to look for the wheels of other components that a row needs");
  const auto& filter = declare_row_filter(options);
  options.example("--component demo", "Make `build --offline --component demo` possible");
  options.example("--with cmake==3.31.10", "Also fetch a package that an offline build has missed");

  return [&](const GlobalOptions& global) {
    for (const std::string& requirement : requirements) {
      if (requirement.empty() || requirement.starts_with('-')) {
        throw UsageError("--with is '{}'; write a requirement, such as cmake==3.31.10", requirement);
      }
    }
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = store_option.open(config);
    Pipeline pipeline(config, *store);
    pipeline.fetch(select_rows(config, filter), requirements);
    pipeline.finish();
    return 0;
  };
}

const Registration kFetch(45, "fetch", declare_fetch, "Download all that `build --offline` needs");

}  // namespace
}  // namespace wheelhouse
