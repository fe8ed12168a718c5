#include "plan/store_fit.hpp"

#include <algorithm>
#include <set>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// Whether it ends as "-py3.12-torch2.11.0-cu130" does.
bool is_stack_tag(const std::string& tag) {
  const std::vector<std::string> parts = split(tag, '-');
  const size_t count = parts.size();
  return count >= 5 && parts[count - 3].starts_with("py") && parts[count - 2].starts_with("torch") &&
         parts[count - 1].starts_with("cu") && parse_unsigned(parts[count - 1].substr(2));
}

}  // namespace

void require_same_tag_scheme(const Config& config, const Catalog& catalog) {
  std::set<std::string> prefixes;
  for (const ComponentEntry& entry : config.components) {
    if (!entry.targets.empty()) {
      prefixes.insert(entry.component.name + "-");
    }
  }
  const bool wants_stack_tags = config.release_tags == TagScheme::stack;
  const StoredRelease* other = nullptr;
  for (const StoredRelease& release : catalog.releases()) {
    const bool is_a_component_release = std::ranges::any_of(
        prefixes, [&](const std::string& prefix) { return release.tag.starts_with(prefix); });
    if (!is_a_component_release || release.assets.empty() || catalog.is_ignored(release)) {
      continue;
    }
    if (is_stack_tag(release.tag) == wants_stack_tags) {
      return;
    }
    other = &release;
  }
  if (other != nullptr) {
    throw Error(
        "the store's tags are of the other scheme (it has {}). Set `release_tags: {}` at the top of {}, "
        "or use another store",
        other->tag, wants_stack_tags ? "python" : "stack", config.file.filename().string());
  }
}

std::optional<std::string> default_stack_change(const Config& config, const Catalog& catalog) {
  const auto agrees = [&](const Record& record) {
    return record.stacks.empty() || record.stacks.front() == config.default_stack;
  };
  // Times are in whole seconds; among equals, one that agrees with the present is the later.
  const auto latest = std::ranges::max_element(catalog.records(), {}, [&](const Record& record) {
    return std::pair(record.publish_time, agrees(record));
  });
  if (latest == catalog.records().end() || agrees(*latest)) {
    return std::nullopt;
  }
  return fmt::format(
      "the default stack changes from {0} to {1}, so simple/ now serves other wheels. "
      "{0}/simple/ still has the earlier ones; index.default_world chooses the default",
      latest->stacks.front().path(), config.default_stack.path());
}

}  // namespace wheelhouse
