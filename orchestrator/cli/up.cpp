#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/pipeline.hpp"
#include "site/site.hpp"

namespace wheelhouse {
namespace {

class Up : public Command {
 public:
  void declare(Options& options) override {
    store_.declare(options);
    options.option("--out", "DIR", out_, "Where the site goes (default: .wheelhouse/site)");
    declare_row_filter(options, filter_);
    options.example("", "Bring the store and the site up to date");
    options.example("--component demo", "Build only one component");
  }

  int run(const GlobalOptions& global) override {
    const Config config = load_config(global.config_file());
    const std::unique_ptr<Store> store = store_.open(config);
    const fs::path site = out_.empty() ? config.state_folder() / "site" : fs::path(out_);
    Pipeline pipeline(config, *store);
    pipeline.update(select_rows(config, filter_), [&] { write_store_site(config, *store, site); });
    pipeline.finish();
    return 0;
  }

 private:
  StoreOption store_;
  std::string out_;
  RowFilter filter_;
};

const Registration<Up> kUp(90, "up", "Plan, build, publish and index, in one");

}  // namespace
}  // namespace wheelhouse
