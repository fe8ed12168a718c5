#include "config/readers.hpp"

#include "config/yaml.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

class RequirementChecker {
 public:
  RequirementChecker(const Config& config, Problems& problems) : config_(config), problems_(problems) {}

  void check(const ComponentEntry& entry) {
    if (!checked_.insert(entry.component.name).second) {
      return;
    }
    path_.push_back(entry.component.name);
    for (const std::string& name : entry.component.build_requires) {
      check_requirement(entry, name);
    }
    path_.pop_back();
  }

 private:
  void check_requirement(const ComponentEntry& entry, const std::string& name) {
    const YamlNode& node = *config_.document->root.find("components")->find(entry.component.name);
    const Position position = node.find("build_requires")->position_of_item(name);
    const ComponentEntry* required = config_.find_component(name);
    if (required == nullptr) {
      problems_.add(position, "build_requires: there is no component '{}'; {}", name,
                    advice_for(name, config_.component_names()));
      return;
    }
    if (const auto start = std::ranges::find(path_, name); start != path_.end()) {
      problems_.add(position, "build_requires makes a cycle: {} -> {}; remove one of its links",
                    join({start, path_.end()}, " -> "), name);
      return;
    }
    for (const size_t index : entry.targets) {
      if (const Target& target = config_.build_matrix[index]; !config_.target_serving(*required, target)) {
        problems_.add(position,
                      "build_requires: '{}' has no row for {}, Python {} in {}; widen its filters, or narrow "
                      "those of '{}'",
                      name, target.arch, target.python, target.stack().path(), entry.component.name);
        break;
      }
    }
    check(*required);
  }

  const Config& config_;
  Problems& problems_;
  std::set<std::string> checked_;
  /// Each of these requires the next.
  std::vector<std::string> path_;
};

}  // namespace

void check_build_requires(const Config& config, Problems& problems) {
  RequirementChecker checker(config, problems);
  for (const ComponentEntry& entry : config.components) {
    checker.check(entry);
  }
}

}  // namespace wheelhouse
