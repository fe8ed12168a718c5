#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "config/load.hpp"
#include "config/values.hpp"
#include "index/layout.hpp"
#include "index/wheel_folder.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "site/site.hpp"
#include "store/directory_store.hpp"

namespace wheelhouse {
namespace {

void index_plain_folder(const fs::path& folder, const StoreUrl& out, const std::string& url) {
  const Listing listing{.default_tree =
                            list_wheel_folder(folder, out.kind == StoreUrl::Kind::folder ? out.place : "")};
  write_site_to(out, listing, url);
  print_result("indexed {} in {}", count_of(listing.default_tree.size(), "wheel"), out.name());
}

Action declare_index(Options& options) {
  const auto& store_option = declare_store(options);
  const auto& out_text =
      options.text("--out", "URL_OR_DIR", "Where to write the site: a folder, or s3://BUCKET/PREFIX");
  options.require("--out");
  const auto& given_url =
      options.text("--url", "URL", "Where the site will be served, for the commands on its pages");
  options.example("--out site", "The site of the default store");
  options.example("--store dist --out site", "An index of any folder of wheels");

  return [&](const GlobalOptions& global) {
    const std::string url = check_option("--url", given_url, values::site_url);
    const StoreUrl out = StoreUrl::parse_site(out_text);
    const std::optional<StoreUrl> given = store_option.given();
    if (!given) {
      const Config config = load_config(global.config_file());
      const std::unique_ptr<Store> store = store_option.open(config);
      // A store that has been moved must not empty its live site.
      if (out.kind == StoreUrl::Kind::s3 || fs::exists(fs::path(out.place) / kFilesFolder)) {
        store->require_existing();
      }
      write_store_site(config, *store, out, url);
    } else if (given->kind != StoreUrl::Kind::folder || DirectoryStore::is_store(given->place)) {
      const std::optional<fs::path> file = global.find_config_file();
      const std::optional<Config> config = file ? std::optional(load_config(*file)) : std::nullopt;
      const std::unique_ptr<Store> store = open_store(*given, config);
      store->require_existing();
      write_store_site(config, *store, out, url);
    } else {
      index_plain_folder(given->place, out, url);
    }
    return 0;
  };
}

const Registration kIndex(80, "index", declare_index,
                          "Write the static site of a store, or of a plain folder of wheels");

}  // namespace
}  // namespace wheelhouse
