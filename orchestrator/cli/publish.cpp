#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/pipeline.hpp"

namespace wheelhouse {
namespace {

Action declare_publish(Options& options) {
  const auto& store_option = declare_store(options);
  const auto& from =
      options.text("--from", "DIR", "What `build --out` wrote (default: the builds of this machine)");
  const auto& allow_empty = options.flag("--allow-empty", "Do not fail if nothing was built");
  const auto& filter = declare_row_filter(options);
  options.example("--from built --store github:OWNER/NAME", "Upload what `build --out built` made");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    if (!from.empty() && !allow_empty && !fs::is_directory(from)) {
      throw Error("--from: there is no folder {}", from);
    }
    const std::unique_ptr<Store> store = store_option.open(config);
    Pipeline pipeline(config, *store);
    pipeline.publish(select_rows(config, filter),
                     from.empty() ? default_built_folder(config) : fs::path(from), allow_empty);
    pipeline.finish();
    return 0;
  };
}

const Registration kPublish(70, "publish", declare_publish,
                            "Put built wheels and their records in the store");

}  // namespace
}  // namespace wheelhouse
