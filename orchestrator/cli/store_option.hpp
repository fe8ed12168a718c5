#pragma once

#include <string>

#include "cli/command.hpp"
#include "config/load.hpp"
#include "store/store.hpp"

namespace wheelhouse {

class StoreOption {
 public:
  void declare(Options& options) {
    options.option("--store", "STORE", location_,
                   "A folder, or github:OWNER/NAME (default: .wheelhouse/store)");
  }

  const std::string& given() const { return location_; }
  std::unique_ptr<Store> open(const Config& config) const {
    return open_store(location_.empty() ? (config.state_folder() / "store").string() : location_);
  }
  /// For commands that need versions.yaml only to find the default store.
  std::unique_ptr<Store> open(const GlobalOptions& global) const {
    return location_.empty() ? open(load_config(global.config_file())) : open_store(location_);
  }

 private:
  std::string location_;
};

}  // namespace wheelhouse
