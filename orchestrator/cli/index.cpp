#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "config/site_url.hpp"
#include "index/layout.hpp"
#include "index/wheel_folder.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "site/site.hpp"
#include "store/directory_store.hpp"

namespace wheelhouse {
namespace {

class Index : public Command {
 public:
  void declare(Options& options) override {
    store_.declare(options);
    options.option("--out", "DIR", out_, "Where to write the site");
    options.require("--out");
    options.option("--url", "URL", url_, "Where the site will be served, for the commands on its pages");
    options.example("--out site", "The site of the default store");
    options.example("--store dist --out site", "An index of any folder of wheels");
  }

  int run(const GlobalOptions& global) override {
    url_ = check_option("--url", url_, parse_site_url);
    const std::optional<StoreUrl> given = store_.given();
    if (!given) {
      const Config config = load_config(global.config_file());
      const std::unique_ptr<Store> store = store_.open(config);
      // A store that has been moved must not empty its live site.
      if (fs::exists(fs::path(out_) / kFilesFolder)) {
        store->require_existing();
      }
      write_store_site(config, *store, out_, url_);
    } else if (given->kind != StoreUrl::Kind::folder || DirectoryStore::is_store(given->place)) {
      const std::optional<fs::path> file = global.find_config_file();
      const std::optional<Config> config = file ? std::optional(load_config(*file)) : std::nullopt;
      write_store_site(config, *open_store(*given, config), out_, url_);
    } else {
      index_plain_folder(given->place);
    }
    return 0;
  }

 private:
  void index_plain_folder(const fs::path& folder) const {
    const Listing listing{.default_tree = list_wheel_folder(folder, out_)};
    write_site(listing, out_, url_);
    print_result(
        fmt::format("indexed {} in {}", count_of(listing.default_tree.size(), "wheel"), display_path(out_)));
  }

  StoreOption store_;
  std::string out_;
  std::string url_;
};

const Registration<Index> kIndex(80, "index",
                                 "Write the static site of a store, or of a plain folder of wheels");

}  // namespace
}  // namespace wheelhouse
