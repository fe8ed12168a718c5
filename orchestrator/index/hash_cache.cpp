#include "index/hash_cache.hpp"

#include "os/atomic_file.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// The first line. With the checksum, a damaged file can never put a wrong hash on a page.
std::string heading_for(std::string_view entries) { return "wheel-hashes 1 " + sha256_of(entries); }

std::string_view take_until(std::string_view& text, std::string_view separator) {
  const auto [taken, rest] = split_once(text, separator);
  text = rest;
  return taken;
}

}  // namespace

HashCache::HashCache(const fs::path& wheel_folder)
    : file_(user_cache_folder() / "wheel-hashes" / sha256_of(fs::canonical(wheel_folder).native())) {
  try {
    loaded_ = read_file(file_);
  } catch (const Error&) {
    return;
  }
  std::string_view rest = loaded_;
  if (const std::string_view heading = take_until(rest, "\n"); heading != heading_for(rest)) {
    return;
  }
  while (!rest.empty()) {
    entries_.insert(split_once(take_until(rest, "\n"), "\t"));
  }
}

std::optional<WheelFacts> HashCache::find(std::string_view key) const {
  const auto entry = entries_.find(key);
  if (entry == entries_.end()) {
    return std::nullopt;
  }
  std::string_view fields = entry->second;
  const auto next = [&] { return std::string(take_until(fields, "\t")); };
  return WheelFacts{next(), next(), next(), next()};
}

void HashCache::keep(std::string_view key, const WheelFacts& facts) {
  kept_ += fmt::format("{}\t{}\t{}\t{}\t{}\n", key, facts.sha256, facts.metadata_sha256,
                       facts.requires_python, facts.other_identity);
}

void HashCache::save() const {
  try {
    AtomicFile file(file_);
    file.write(heading_for(kept_) + "\n");
    file.write(kept_);
    file.commit();
  } catch (const Error& error) {
    warn("{}; the wheels will be hashed again next time. Set WHEELHOUSE_CACHE_DIR to a writable folder",
         error.what());
  }
}

}  // namespace wheelhouse
