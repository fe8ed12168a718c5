#pragma once

#include "index/listing.hpp"

namespace wheelhouse {

/// Those that are served nowhere else; each once, however many trees list it.
std::vector<const ListedWheel*> wheels_to_hold(const Listing& listing);

/// Puts a wheel and its .metadata into an empty folder, and checks their hashes.
void copy_with_metadata(const ListedWheel& wheel, const fs::path& folder);

/// Copies into the site's files/ each such wheel that it lacks, with its metadata, by way of `staging`.
/// A copy appears only once its hash is checked, and nothing is ever taken away.
void add_site_files(const Listing& listing, const fs::path& site, const fs::path& staging);

}  // namespace wheelhouse
