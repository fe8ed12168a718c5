#include "config/readers.hpp"

#include <tuple>

#include "config/config.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

/// git keeps a tag in a file of that name, and adds ".lock" while writing it.
constexpr size_t kLongestTag = 250;

bool was_read(const Target& target) {
  return !target.arch.empty() && !target.cuda.empty() && !target.python.empty() && !target.torch.empty();
}

Position position_of_target(const Config& config, size_t index) {
  return config.document->root.find("build_matrix")->children.at(index).position;
}

/// Returns the entries that repeat an earlier one.
std::set<size_t> find_repeated_targets(const Config& config, Problems& problems) {
  std::set<size_t> repeats;
  std::map<std::tuple<CpuArch, PythonVersion, std::string, std::string>, size_t> seen;
  for (size_t index = 0; index < config.build_matrix.size(); ++index) {
    const Target& target = config.build_matrix[index];
    const auto [first, is_new] =
        seen.try_emplace({target.arch, target.python, target.cuda, target.torch}, index);
    if (!is_new && was_read(target)) {
      problems.add(position_of_target(config, index),
                   "duplicate row: the entry on line {} has the same arch, Python, CUDA and torch; keep one",
                   position_of_target(config, first->second).line + 1);
      repeats.insert(index);
    }
  }
  return repeats;
}

void find_duplicate_rows(const Config& config, const ComponentEntry& entry, const std::set<size_t>& repeats,
                         Problems& problems) {
  std::map<std::tuple<CpuArch, PythonVersion, Stack>, size_t> seen;
  for (const size_t index : entry.targets) {
    const Target& target = config.build_matrix[index];
    const auto [first, is_new] = seen.try_emplace({target.arch, target.python, target.stack()}, index);
    if (!is_new && was_read(target) && !repeats.contains(index)) {
      problems.add(
          position_of_target(config, index),
          "duplicate row: this entry and the one on line {} both give '{}' a wheel for {}, Python {} in "
          "{}; keep one, or choose with cuda_versions or torch_versions",
          position_of_target(config, first->second).line + 1, entry.component.name, target.arch,
          target.python, target.stack().path());
    }
  }
}

/// Of git's rules for a tag, these are the ones that a sanitised ref can still break.
std::string_view why_git_forbids(std::string_view tag) {
  if (contains(tag, "..")) {
    return "it has two dots in a row";
  }
  if (tag.ends_with(".lock")) {
    return "it ends in .lock";
  }
  return tag.size() > kLongestTag ? "it is too long for a file name" : "";
}

/// `owners` has the component of each tag so far.
void find_bad_tag(const Config& config, const ComponentEntry& entry,
                  std::map<std::string, std::string>& owners, Problems& problems) {
  const Component& component = entry.component;
  const auto ref_position = [&] {
    return config.document->root.find("components")->find(component.name)->find("ref")->position;
  };
  for (const size_t index : entry.targets) {
    const std::string tag = release_tag(config.release_tags, component, config.build_matrix[index]);
    if (const std::string_view reason = why_git_forbids(tag); !reason.empty()) {
      problems.add(ref_position(),
                   "git forbids the release tag '{}': {}; use another ref, such as the commit", tag, reason);
      return;
    }
    const std::string& owner = owners.try_emplace(tag, component.name).first->second;
    if (owner != component.name) {
      problems.add(ref_position(),
                   "'{}' and '{}' would share the release tag '{}'; rename one, or change its ref", owner,
                   component.name, tag);
      return;
    }
  }
}

}  // namespace

void find_clashes(const Config& config, Problems& problems) {
  const std::set<size_t> repeats = find_repeated_targets(config, problems);
  std::map<std::string, std::string> tag_owners;
  for (const ComponentEntry& entry : config.components) {
    find_duplicate_rows(config, entry, repeats, problems);
    if (!entry.component.ref.empty() && is_valid_package_name(entry.component.name)) {
      find_bad_tag(config, entry, tag_owners, problems);
    }
  }
}

}  // namespace wheelhouse
