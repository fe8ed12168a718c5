#include "config/config.hpp"

#include <algorithm>

namespace wheelhouse {

const std::string& Target::value(MatrixAxis axis) const {
  const std::array values{&arch.text(), &python.text(), &cuda, &torch};
  return *values.at(static_cast<size_t>(axis));
}

std::vector<std::string> values_of(const std::vector<Target>& targets, MatrixAxis axis) {
  std::vector<std::string> values;
  for (const Target& target : targets) {
    if (std::ranges::find(values, target.value(axis)) == values.end()) {
      values.push_back(target.value(axis));
    }
  }
  return values;
}

bool Component::serves(const Target& built_for, const Target& used_in) const {
  return (portable || (built_for.arch == used_in.arch && built_for.python == used_in.python)) &&
         (!requires_cuda || built_for.stack().cuda == used_in.stack().cuda) &&
         (!requires_torch || built_for.stack().torch == used_in.stack().torch);
}

const ComponentEntry* Config::find_component(const std::string& name) const {
  const auto found = std::ranges::lower_bound(
      components, name, {}, [](const auto& entry) -> const std::string& { return entry.component.name; });
  return found != components.end() && found->component.name == name ? &*found : nullptr;
}

std::vector<std::string> Config::component_names() const {
  return collect(components, [](const auto& entry) { return entry.component.name; });
}

std::optional<size_t> Config::target_serving(const ComponentEntry& entry, const Target& target) const {
  std::optional<size_t> found;
  for (const size_t index : entry.targets) {
    if (build_matrix[index] == target || (!found && entry.component.serves(build_matrix[index], target))) {
      found = index;
    }
  }
  return found;
}

}  // namespace wheelhouse
