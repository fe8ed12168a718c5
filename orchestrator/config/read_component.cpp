#include "config/readers.hpp"

#include <algorithm>
#include <numeric>

#include "config/values.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

void check_name(const YamlNode& node, Problems& problems) {
  if (node.key == "all") {
    problems.add(node.key_position,
                 "a component cannot be called 'all', which --component takes for all of them");
  } else if (!is_valid_package_name(node.key)) {
    problems.add(node.key_position,
                 "'{}' cannot name a component, as it goes into git tags and folder names; use letters and "
                 "digits, with - _ or . between them",
                 node.key);
  }
}

Component read_identity(const Fields& fields, const std::string& name) {
  Component component{.name = name};
  fields.read("ref", component.ref, values::line);
  fields.read("url", component.url, values::remote);
  fields.read("sdist", component.sdist, values::package_name);
  fields.read_list("sources", component.sources, values::inner_path);
  fields.read_list("build_requires", component.build_requires, values::package_name);
  fields.read("requires_torch", component.requires_torch, values::boolean);
  fields.read("requires_cuda", component.requires_cuda, values::boolean);
  fields.read("portable", component.portable, values::boolean);
  fields.read("world_agnostic", component.world_agnostic, values::boolean);
  return component;
}

void check_source(const Fields& fields, const Component& component) {
  Problems& problems = fields.problems();
  if (!component.url.empty() && !component.sdist.empty()) {
    problems.add(fields.find("sdist")->key_position,
                 "'url' and 'sdist' both say where the source is; keep one");
  } else if (!component.sdist.empty() && !component.ref.empty() && !Version::parse(component.ref)) {
    problems.add(fields.find("ref")->position,
                 "ref: '{}' is not a version; with 'sdist', write that of a release, such as 1.2.0",
                 component.ref);
  }
  if (!component.sources.empty() && (!component.url.empty() || !component.sdist.empty())) {
    problems.add(
        fields.find("sources")->key_position,
        "'sources' is for a component that lives in this repository; remove it, or 'url' and 'sdist'");
  }
}

void check_in_matrix(const std::string& value, Position position, const std::vector<Target>& matrix,
                     MatrixAxis axis, Problems& problems) {
  // Where the matrix could not be read, its own error is enough.
  const auto may_be_it = [&](const Target& target) {
    return target.value(axis) == value || target.value(axis).empty();
  };
  if (!matrix.empty() && std::ranges::none_of(matrix, may_be_it)) {
    problems.add(position, "no entry of build_matrix has '{}'; {}", value,
                 problems.is_full() ? "choose another" : advice_for(value, values_of(matrix, axis)));
  }
}

std::vector<size_t> chosen_targets(const Fields& fields, const std::vector<Target>& matrix) {
  std::vector<size_t> chosen(matrix.size());
  std::iota(chosen.begin(), chosen.end(), 0);
  const auto filter = [&](std::string_view key, MatrixAxis axis) {
    std::set<std::string> allowed;
    for (const YamlNode* item : fields.items(key)) {
      fields.with_text(item, [&](const std::string& value) {
        check_in_matrix(value, item->position, matrix, axis, fields.problems());
        allowed.insert(value);
      });
    }
    if (fields.find(key) != nullptr) {
      std::erase_if(chosen, [&](size_t index) { return !allowed.contains(matrix[index].value(axis)); });
    }
  };
  filter("arches", MatrixAxis::arch);
  filter("python_versions", MatrixAxis::python);
  filter("cuda_versions", MatrixAxis::cuda);
  filter("torch_versions", MatrixAxis::torch);
  return chosen;
}

/// The component's fields as they are on each arch that has overrides.
std::map<CpuArch, Fields> read_overrides(const Fields& base, const std::vector<Target>& matrix) {
  std::map<CpuArch, Fields> by_arch;
  for (const YamlNode* node : base.items("arch_overrides")) {
    check_in_matrix(node->key, node->key_position, matrix, MatrixAxis::arch, base.problems());
    const Fields overrides(*node, setting_keys(), "arch_overrides." + node->key, base.problems());
    by_arch.emplace(CpuArch(node->key), base.overridden_by(overrides));
  }
  return by_arch;
}

void require_builder_and_source(const Fields& fields) {
  fields.require("builder");
  if (!fields.was_attempted("url") && !fields.was_attempted("sdist")) {
    fields.require("path", ". Or give 'url' or 'sdist'");
  }
}

}  // namespace

ComponentEntry read_component(const YamlNode& node, const std::vector<Target>& matrix, Problems& problems) {
  check_name(node, problems);
  const Fields base(node, component_keys(), fmt::format("component '{}'", node.key), problems);
  ComponentEntry entry{read_identity(base, node.key), chosen_targets(base, matrix)};
  check_source(base, entry.component);

  const std::map<CpuArch, Fields> overridden = read_overrides(base, matrix);
  for (const size_t index : entry.targets) {
    const CpuArch& arch = matrix[index].arch;
    if (!arch.empty() && !entry.settings_by_arch.contains(arch)) {
      const Fields& fields = overridden.contains(arch) ? overridden.at(arch) : base;
      require_builder_and_source(fields);
      entry.settings_by_arch[arch] = read_settings(fields, arch);
      check_settings_fit(fields, entry.settings_by_arch[arch], arch);
    }
  }
  if (entry.settings_by_arch.empty()) {
    require_builder_and_source(base);
  }
  // Values that no row uses today are checked too.
  read_settings(base, CpuArch::x86_64());
  for (const auto& [arch, fields] : overridden) {
    read_settings(fields, arch);
  }
  return entry;
}

}  // namespace wheelhouse
