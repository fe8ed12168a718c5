#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// Notes that a folder of the user's cache is used now, and keeps it from being pruned until this process
/// ends. Call it before looking at the folder, which need not exist.
void use_cache_entry(const fs::path& folder);

/// A folder of the cache that can be made again by itself.
struct CacheEntry {
  /// For people and programs: "git", "sources", "toolchains", "objects" or "wheels".
  std::string_view kind;
  fs::path folder;
  /// Of a file with several names, each has its share.
  uint64_t bytes = 0;
  /// In seconds since the epoch.
  int64_t last_use = 0;
  bool is_in_use = false;
};

std::vector<CacheEntry> cache_entries();

/// False, and nothing changes, if a process is using it.
bool remove_cache_entry(const CacheEntry& entry);

}  // namespace wheelhouse
