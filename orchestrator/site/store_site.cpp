#include "site/site.hpp"

#include <algorithm>
#include <set>

#include "index/conflicts.hpp"
#include "index/store_listing.hpp"
#include "os/console.hpp"
#include "os/text.hpp"
#include "site/bucket_site.hpp"

namespace wheelhouse {
namespace {

Config last_published_config(const Catalog& catalog, const Store& store) {
  const auto latest = std::ranges::max_element(catalog.records(), {}, &Record::publish_time);
  if (latest == catalog.records().end() || latest->stacks.empty()) {
    throw Error("{} does not say which stack is the default; pass --config FILE", store.name());
  }
  Config config;
  config.default_stack = latest->stacks.front();
  return config;
}

size_t count_assets(const std::vector<StoredRelease>& releases) {
  size_t count = 0;
  for (const StoredRelease& release : releases) {
    count += release.assets.size();
  }
  return count;
}

size_t count_wheels(const Listing& listing) {
  std::set<std::string_view> hashes;
  for (const auto& [stack, wheels] : listing.trees) {
    for (const ListedWheel& wheel : wheels) {
      hashes.insert(wheel.sha256);
    }
  }
  return hashes.size();
}

}  // namespace

void write_site_to(const StoreUrl& out, const Listing& listing, const std::string& url,
                   const Coverage& coverage) {
  if (out.kind == StoreUrl::Kind::s3) {
    Bucket bucket(out.place);
    write_bucket_site(listing, bucket, url, coverage);
  } else {
    write_site(listing, out.place, url, coverage);
  }
}

void write_store_site(const std::optional<Config>& config, Store& store, const StoreUrl& out,
                      const std::string& url) {
  while (true) {
    const Catalog catalog = Catalog::read(store);
    const Config settings = config ? *config : last_published_config(catalog, store);
    const Listing listing = list_store(settings, store, catalog);
    write_site_to(out, listing, url.empty() ? settings.site_url : url, coverage_of(settings, catalog));
    // Someone may have published, and written a newer site than ours, since we read the store.
    if (count_assets(store.list_releases()) == count_assets(catalog.releases())) {
      for (const std::string& conflict : find_conflicts(settings, store, catalog, FileLists::recorded)) {
        warn(conflict);
      }
      print_result("indexed {} in {}", count_of(count_wheels(listing), "wheel"), out.name());
      return;
    }
  }
}

}  // namespace wheelhouse
