#include "host/cache.hpp"

#include <ctime>

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "os/clock.hpp"
#include "os/files.hpp"
#include "os/json_values.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr uint64_t kSecondsInADay = 86'400;

void print_as_json(const std::vector<CacheEntry>& entries) {
  print_json(indented_json(collect(entries, [](const CacheEntry& entry) -> nlohmann::ordered_json {
    return {{"kind", entry.kind},
            {"folder", entry.folder.string()},
            {"bytes", entry.bytes},
            {"last_use", utc_timestamp(entry.last_use)},
            {"in_use", entry.is_in_use}};
  })));
}

void print_plain(const std::vector<CacheEntry>& entries, std::string_view verb) {
  Table table{{"KIND", "SIZE", "LAST USE", "FOLDER"}};
  uint64_t total = 0;
  for (const CacheEntry& entry : entries) {
    table.push_back({std::string(entry.kind), format_size(entry.bytes),
                     entry.is_in_use ? "in use" : utc_timestamp(entry.last_use).substr(0, 10),
                     entry.folder.lexically_relative(user_cache_folder())});
    total += entry.bytes;
  }
  print_table(entries.empty() ? Table() : table);
  print_result("{} {} in {}", verb, format_size(total), display_path(user_cache_folder()));
}

Action declare_cache(Options& options) {
  const auto& action =
      options.text("action", "info|prune", "List what it holds, or free what no recent build used");
  options.require("action");
  const auto& days_text =
      options.text("--days", "N", "For prune: keep what was used in the last N days", "30");
  const auto& dry_run = options.flag("--dry-run", "For prune: only list what would go");
  const auto& as_json = options.flag("--json", "Print JSON");
  options.example("info", "Each clone, toolchain and folder of objects, with its size");
  options.example("prune --days 0", "Free everything but what a running build uses");

  return [&](const GlobalOptions& /*global*/) {
    if (!is_one_of(action, {"info", "prune"})) {
      throw UsageError("the cache command does info or prune, not '{}'", action);
    }
    const std::optional<uint64_t> days = parse_unsigned(days_text);
    if (!days) {
      throw UsageError("--days takes a whole number, not '{}'", days_text);
    }
    std::vector<CacheEntry> entries = cache_entries();
    std::string_view verb = "there is";
    if (action == "prune") {
      verb = dry_run ? "would free" : "freed";
      std::erase_if(entries, [&](const CacheEntry& entry) {
        const uint64_t age = std::max<int64_t>(std::time(nullptr) - entry.last_use, 0) / kSecondsInADay;
        return age < *days || entry.is_in_use || (!dry_run && !remove_cache_entry(entry));
      });
    }
    as_json ? print_as_json(entries) : print_plain(entries, verb);
    return 0;
  };
}

const Registration kCache(140, "cache", declare_cache,
                          "Show or free the clones, toolchains and objects that are kept");

}  // namespace
}  // namespace wheelhouse
