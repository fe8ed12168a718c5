#pragma once

#include <optional>

#include "config/config.hpp"
#include "store/store.hpp"

namespace wheelhouse {

/// Writes the site of a store. Without a versions.yaml, the default stack is that of the last publication.
/// `url` takes the place of `index.url`.
void write_store_site(const std::optional<Config>& config, Store& store, const fs::path& folder,
                      const std::string& url = "");

}  // namespace wheelhouse
