#pragma once

#include <string>

#include "cli/command.hpp"
#include "compat/importer.hpp"
#include "config/load.hpp"
#include "store/store_url.hpp"

namespace wheelhouse {

inline std::unique_ptr<Store> open_store(const StoreUrl& url, const std::optional<Config>& config) {
  std::unique_ptr<Store> store = url.open();
  import_other_releases(*store, config);
  return store;
}

struct StoreOption {
  std::string location;

  std::optional<StoreUrl> given() const {
    return location.empty() ? std::nullopt : std::optional(StoreUrl::parse(location));
  }
  std::unique_ptr<Store> open(const Config& config) const {
    return open_store(given().value_or(StoreUrl{.place = config.state_folder() / "store"}), config);
  }
  /// For commands that need versions.yaml only to find the default store.
  std::unique_ptr<Store> open(const GlobalOptions& global) const {
    return given() ? open_store(*given(), std::nullopt) : open(load_config(global.config_file()));
  }
};

inline const StoreOption& declare_store(
    Options& options, std::string_view help = "A folder, github:OWNER/NAME or s3://BUCKET/PREFIX") {
  auto& store = options.keep<StoreOption>();
  options.option("--store", "STORE", &store.location, std::string(help) + " (default: .wheelhouse/store)");
  return store;
}

}  // namespace wheelhouse
