#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "executor/pipeline.hpp"

namespace wheelhouse {
namespace {

class Publish : public Command {
 public:
  void declare(Options& options) override {
    store_.declare(options);
    options.option("--from", "DIR", from_, "What `build --out` wrote (default: the builds of this machine)");
    options.flag("--allow-empty", allow_empty_, "Do not fail if nothing was built");
    declare_row_filter(options, filter_);
    options.example("--from built --store github:OWNER/NAME", "Upload what `build --out built` made");
  }

  int run(const GlobalOptions& global) override {
    const Config config = load_config(global.config_file());
    if (!from_.empty() && !allow_empty_ && !fs::is_directory(from_)) {
      throw Error("--from: there is no folder {}", from_);
    }
    const std::unique_ptr<Store> store = store_.open(config);
    Pipeline pipeline(config, *store);
    pipeline.publish(select_rows(config, filter_),
                     from_.empty() ? default_built_folder(config) : fs::path(from_), allow_empty_);
    pipeline.finish();
    return 0;
  }

 private:
  StoreOption store_;
  std::string from_;
  bool allow_empty_ = false;
  RowFilter filter_;
};

const Registration<Publish> kPublish(70, "publish", "Put built wheels and their records in the store");

}  // namespace
}  // namespace wheelhouse
