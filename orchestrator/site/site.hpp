#pragma once

#include <optional>
#include <string>
#include "config/config.hpp"
#include "store/store_url.hpp"

#include "index/listing.hpp"
#include "site/coverage.hpp"

namespace wheelhouse {

enum class SiteParts { all, pages };

/// Makes `folder` a static index of `listing`. Wheels are only ever added, a tree's pages are replaced whole
/// or not at all, and files that wheelhouse did not write stay. Writers of one folder take turns.
/// `url` is where it will be served, with a slash at its end, if that is known.
void write_site(const Listing& listing, const fs::path& folder, const std::string& url = "",
                const Coverage& coverage = {}, SiteParts parts = SiteParts::all);
/// The same for a folder or a bucket.
void write_site_to(const StoreUrl& out, const Listing& listing, const std::string& url,
                   const Coverage& coverage = {});

/// Writes the site of a store. Without a versions.yaml, the default stack is that of the last publication.
/// `url` takes the place of `index.url`.
void write_store_site(const std::optional<Config>& config, Store& store, const StoreUrl& out,
                      const std::string& url = "");

}  // namespace wheelhouse
