#include "maintain/builder_script.hpp"

#include <algorithm>

#include "config/find_builder.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "source/builder_files.hpp"
#include "source/shared_script.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kOpening = R"sh(#!/usr/bin/env bash
# Runs in a copy of the component's source, and leaves its wheels in dist/. Editing it rebuilds its rows.
SCRIPT_DIR="$(dirname "${BASH_SOURCE[0]}")"
source "$SCRIPT_DIR/common.sh"
source "$SCRIPT_DIR/project_requirements.sh"

install_project_requirements
)sh";

std::string_view build_command(const ProjectSurvey& project, bool has_gpu_list) {
  if (!has_gpu_list || !project.uses_cmake) {
    return "build_wheel";
  }
  return contains(project.metadata.backend, "scikit_build_core")
             ? R"sh(build_wheel --config-settings "cmake.define.CMAKE_CUDA_ARCHITECTURES=$(arch_list_for_cmake)")sh"
             : R"sh(CUDAARCHS="$(arch_list_for_cmake)" build_wheel)sh";
}

/// A repository may have a common.sh of its own making.
void require_functions(const fs::path& root, std::string_view script) {
  std::string defined;
  const Config config{.root = root};
  for (const fs::path& file : BuilderFiles(config, fs::path(kBuilderFolder) / "common.sh").files) {
    defined += read_file(root / file);
  }
  std::string used(script);
  if (contains(script, "project_requirements.sh")) {
    used += shipped_scripts().at("project_requirements.sh");
  }
  for (const auto& [function, body] : SharedScript(shipped_scripts().at("common.sh")).functions) {
    if (contains(used, function) && !contains(defined, function)) {
      throw Error(
          "{}/common.sh lacks {}, which a new builder calls. Copy that function from the common.sh that "
          "`wheelhouse init` writes, which rebuilds nothing, or name a script of your own with --builder",
          kBuilderFolder, function);
    }
  }
}

}  // namespace

bool is_shared_script(const std::string& builder) {
  return std::ranges::count(kSharedScripts, builder + ".sh") > 0;
}

void write_shared_scripts(const fs::path& root, Transaction& transaction) {
  for (const std::string_view name : kSharedScripts) {
    if (const fs::path file = root / kBuilderFolder / name; !fs::exists(file)) {
      transaction.write(file, shipped_scripts().at(name));
    }
  }
}

std::string compose_builder(const ProjectSurvey& project, bool has_gpu_list) {
  return fmt::format("{}{}\n", kOpening, build_command(project, has_gpu_list));
}

void write_builder(const fs::path& root, const std::string& builder, std::string_view script,
                   Transaction& transaction) {
  write_shared_scripts(root, transaction);
  require_functions(root, script);
  transaction.write(root / kBuilderFolder / (builder + ".sh"), script);
}

}  // namespace wheelhouse
