#include "maintain/component_entry.hpp"

#include <algorithm>

#include "maintain/yaml_writer.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kAsked = "as asked";

class EntryComposer {
 public:
  EntryComposer(const Config& config, const ProjectSurvey& project, const EntryOverrides& overrides)
      : matrix_(config.build_matrix), project_(project), overrides_(overrides) {}

  NewEntry compose(const Row& draft) && {
    entry_.node = yaml_map(draft.component.name, {});
    add_source(draft);
    choose_packages();
    const bool torch = decide("requires_torch", project_.requires_torch, overrides_.requires_torch, true);
    const bool cuda = decide("requires_cuda", cuda_verdict(), overrides_.requires_cuda, true);
    const bool portable = decide("portable", portable_verdict(), overrides_.portable, false);
    choose_rows(portable && !torch && !cuda);
    if (cuda) {
      choose_gpus();
    }
    if (!portable) {
      choose(yaml_scalar("max_jobs", "auto"), "it compiles");
    }
    force_real_build();
    return std::move(entry_);
  }

 private:
  void add_source(const Row& draft) {
    const Component& component = draft.component;
    for (const auto& [key, value] : {std::pair("url", component.url),
                                     {"sdist", component.sdist},
                                     {"path", draft.settings.path},
                                     {"ref", component.ref},
                                     {"builder", draft.settings.builder}}) {
      if (!value.empty()) {
        entry_.node.children.push_back(yaml_scalar(key, value));
      }
    }
  }

  void explain(YamlNode value, const std::string& reason) {
    const std::string key = std::exchange(value.key, "");
    entry_.choices.push_back({key, YamlWriter().on_one_line(value), reason});
  }

  void choose(const YamlNode& value, const std::string& reason) {
    explain(value, reason);
    entry_.node.children.push_back(value);
  }

  /// A value that is the key's default is explained, but not written.
  bool decide(const char* key, const Verdict& found, std::optional<bool> asked, bool by_default) {
    const bool holds = asked.value_or(found.holds);
    const YamlNode value = yaml_boolean(key, holds);
    explain(value, asked ? kAsked : found.reason);
    if (holds != by_default) {
      entry_.node.children.push_back(value);
    }
    return holds;
  }

  Verdict cuda_verdict() const {
    return overrides_.gpu_list.empty() ? project_.requires_cuda : Verdict{true, "it was given a GPU list"};
  }

  Verdict portable_verdict() const {
    const bool asked_for_cuda = overrides_.requires_cuda == true || !overrides_.gpu_list.empty();
    return asked_for_cuda ? Verdict{false, "it was said to need CUDA"} : project_.portable;
  }

  void choose_packages() {
    const std::string& name = project_.metadata.name;
    if (!overrides_.wheel_packages.empty()) {
      choose(yaml_list("wheel_packages", overrides_.wheel_packages), kAsked);
    } else if (is_valid_package_name(name)) {
      choose(yaml_list("wheel_packages", {normalize_package_name(name)}), "the project's name");
    } else {
      entry_.choices.push_back({"wheel_packages", "any", "the name cannot be told without running setup.py"});
    }
  }

  void choose_rows(bool one_serves_all) {
    std::vector<Target> targets = matrix_;
    const ProjectMetadata& metadata = project_.metadata;
    std::erase_if(targets, [&](const Target& target) { return !metadata.supports_python(target.python); });
    if (targets.empty()) {
      throw Error(
          "the project requires Python {}, and build_matrix has only {}; first run `wheelhouse add "
          "--python VERSION`, or take another ref",
          metadata.requires_python, join(values_of(matrix_, &Target::python), ", "));
    }
    std::string reason = "it requires Python " + metadata.requires_python;
    if (one_serves_all) {
      targets.resize(1);
      reason = "one wheel serves all";
      narrow("arches", &Target::arch, targets, reason);
    }
    narrow("python_versions", &Target::python, targets, reason);
  }

  void narrow(const char* key, std::string Target::* field, const std::vector<Target>& kept,
              const std::string& reason) {
    const std::vector<std::string> values = values_of(kept, field);
    if (values.size() < values_of(matrix_, field).size()) {
      choose(yaml_list(key, values), reason);
    }
  }

  void choose_gpus() {
    constexpr const char* kKey = "torch_cuda_arch_list";
    const auto predates_blackwell = [](const Target& target) { return is_newer("12.8", target.cuda); };
    if (!overrides_.gpu_list.empty()) {
      choose(yaml_scalar(kKey, overrides_.gpu_list), kAsked);
    } else if (project_.picks_own_gpus) {
      entry_.choices.push_back({kKey, "none", "setup.py picks its own targets"});
    } else if (std::ranges::any_of(matrix_, predates_blackwell)) {
      choose(yaml_scalar(kKey, "8.0;9.0"), "Ampere and Hopper; Blackwell needs CUDA 12.8");
    } else {
      choose(yaml_scalar(kKey, "8.0;9.0;10.0;12.0"), "Ampere, Hopper and Blackwell");
    }
  }

  void force_real_build() {
    std::vector<YamlNode> variables;
    variables.reserve(project_.force_build_variables.size());
    for (const std::string& name : project_.force_build_variables) {
      variables.push_back(yaml_scalar(name, "TRUE"));
    }
    if (!variables.empty()) {
      choose(yaml_map("extra_env", variables), "setup.py might download a wheel otherwise");
    }
  }

  const std::vector<Target>& matrix_;
  const ProjectSurvey& project_;
  const EntryOverrides& overrides_;
  NewEntry entry_;
};

}  // namespace

NewEntry compose_entry(const Config& config, const Row& draft, const ProjectSurvey& project,
                       const EntryOverrides& overrides) {
  return EntryComposer(config, project, overrides).compose(draft);
}

}  // namespace wheelhouse
