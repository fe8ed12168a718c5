#include "maintain/new_entry.hpp"

#include <fmt/ranges.h>

#include "maintain/yaml_writer.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

class EntryComposer {
 public:
  EntryComposer(const Config& config, const Row& draft, const ProjectSurvey& project,
                const EntryOverrides& overrides)
      : matrix_(config.build_matrix), project_(project), overrides_(overrides), entry_(draft) {}

  NewEntry compose() && {
    choose_packages();
    entry_.choices.push_back({"imports", "not set", "the modules of the built wheel are imported"});
    const bool torch = decide("requires_torch", project_.requires_torch, overrides_.requires_torch, true);
    const bool cuda = decide("requires_cuda", cuda_verdict(), overrides_.requires_cuda, true);
    const bool portable = decide("portable", portable_verdict(), overrides_.portable, false);
    entry_.choose_rows(matrix_, project_.metadata.requires_python,
                       portable && !torch && !cuda ? SameWheel::every_row : SameWheel::none);
    if (cuda && !torch && project_.requires_cuda_libraries.holds) {
      entry_.choose(yaml_boolean("requires_cuda_libraries", true), project_.requires_cuda_libraries.reason);
    }
    if (cuda) {
      choose_gpus();
    }
    if (!portable) {
      entry_.choose(yaml_scalar("max_jobs", "auto"), "it compiles");
    }
    choose_variables(cuda);
    return std::move(entry_);
  }

 private:
  /// A value that is the key's default is explained, but not written.
  bool decide(const char* key, const Verdict& found, std::optional<bool> asked, bool by_default) {
    const bool holds = asked.value_or(found.holds);
    const YamlNode value = yaml_boolean(key, holds);
    entry_.explain(value, asked ? kAsked : found.reason);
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
    return asked_for_cuda ? Verdict{false, "your options say that it needs CUDA"} : project_.portable;
  }

  void choose_packages() {
    const std::string& name = project_.metadata.name;
    if (!overrides_.wheel_packages.empty()) {
      entry_.choose(yaml_list("wheel_packages", overrides_.wheel_packages), kAsked);
    } else if (is_valid_package_name(name)) {
      entry_.choose(yaml_list("wheel_packages", {normalize_package_name(name)}), "the project's name");
    } else {
      entry_.choices.push_back({"wheel_packages", "any", "the name cannot be told without running setup.py"});
    }
  }

  void choose_gpus() {
    constexpr const char* kKey = "torch_cuda_arch_list";
    const std::string usual = "8.0;9.0;10.0;12.0";
    if (!overrides_.gpu_list.empty()) {
      entry_.choose(yaml_scalar(kKey, overrides_.gpu_list), kAsked);
    } else if (project_.needs_special_gpus) {
      entry_.choices.push_back({kKey, "none", "setup.py picks its own targets, all with an a or f"});
      return;
    } else if (!overrides_.gpu_list_if_cuda.empty()) {
      entry_.choose(yaml_scalar(kKey, overrides_.gpu_list_if_cuda), kAsked);
    } else {
      const std::string known = without_unknown_gpus(usual, matrix_);
      entry_.choose(yaml_scalar(kKey, known), known == usual
                                                  ? "Ampere, Hopper and Blackwell"
                                                  : "Ampere and Hopper; Blackwell needs CUDA 12.8");
    }
    entry_.choose(yaml_boolean("enforce_arch_list", true),
                  "nvcc compiles for that list, whatever the package names");
  }

  void choose_variables(bool cuda) {
    std::vector<YamlNode> variables;
    std::vector<std::string> reasons;
    for (const std::string& name : force_build_variables(project_.metadata.setup_script)) {
      variables.push_back(yaml_scalar(name, "TRUE"));
      reasons = {"setup.py might download a wheel otherwise"};
    }
    const size_t without_switches = variables.size();
    if (cuda) {
      switch_cuda_on(variables);
    }
    if (variables.size() > without_switches) {
      reasons.emplace_back("it might build for the CPU alone otherwise");
    }
    if (!variables.empty()) {
      entry_.choose(yaml_map("extra_env", variables), join(reasons, "; "));
    }
  }

  void switch_cuda_on(std::vector<YamlNode>& variables) {
    for (const std::string& name : project_.variable_switches.certain) {
      variables.push_back(yaml_scalar(name, "1"));
    }
    CudaSwitches options = project_.cmake_switches;
    if (!project_.reads_cmake_args) {
      options.likely.merge(options.certain);
    } else if (!options.certain.empty()) {
      variables.push_back(
          yaml_scalar("CMAKE_ARGS", fmt::format("-D{}=ON", fmt::join(options.certain, "=ON -D"))));
    }
    for (const auto& [names, place] : {std::pair(project_.variable_switches.likely, "setup.py's variables"),
                                       {options.likely, "CMake's options"}}) {
      if (!names.empty()) {
        entry_.choices.push_back({"not set", fmt::to_string(fmt::join(names, ", ")),
                                  fmt::format("among {}; look there if the wheel gets no GPU code", place)});
      }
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
  return EntryComposer(config, draft, project, overrides).compose();
}

}  // namespace wheelhouse
