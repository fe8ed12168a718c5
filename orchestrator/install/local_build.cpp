#include "install/local_build.hpp"

#include <cmath>

#include "config/find_builder.hpp"
#include "config/load.hpp"
#include "host/cache.hpp"
#include "host/machine.hpp"
#include "jobs/build_row.hpp"
#include "launcher/admission.hpp"
#include "maintain/builder_script.hpp"
#include "maintain/init.hpp"
#include "maintain/yaml_editor.hpp"
#include "maintain/yaml_writer.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "plan/plan.hpp"
#include "source/shared_script.hpp"
#include "toolchain/installer.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

/// What the recipes' packages take on average.
constexpr double kMinutesForACudaFile = 1.5;

/// Since 2.11, torch names the very toolkit that it was built with.
std::string cuda_of(const InstalledTorch& torch) {
  const std::string exact = installed_version(torch.packages, "cuda_toolkit").value_or("");
  return exact.starts_with(torch.cuda + ".") && split(exact, '.').size() == 3 ? exact
                                                                              : full_cuda_version(torch.cuda);
}

std::string config_without_components(const Destination& destination) {
  const InstalledTorch& torch = destination.torch();
  const YamlNode entry =
      yaml_map("", {yaml_scalar("arch", host_arch().text()),
                    yaml_scalar("python", major_minor(destination.python().version)),
                    yaml_scalar("cuda", cuda_of(torch)), yaml_scalar("torch", torch.public_version()),
                    yaml_boolean("cxx11_abi", torch.cxx11_abi.value_or(true))});
  return fmt::format("build_matrix:\n  - {}\ncomponents: {{}}\n", YamlWriter().on_one_line(entry));
}

/// A recipe may need a GPU's own instructions, as with 9.0a. One with no list chooses its targets itself.
std::string gpus_for_recipe(const Recipe& recipe, const Destination& destination) {
  GpuList gpus = destination.gpus();
  const GpuList own = parse_gpu_list(text_in(recipe.entry, "torch_cuda_arch_list"));
  for (GpuRequest& gpu : gpus) {
    for (const GpuRequest& listed : own) {
      if (gpu.arch == GpuArch{listed.arch.major, listed.arch.minor}) {
        gpu.arch = listed.arch;
        // CUDA 12.8 has no targets for a whole family.
        gpu.arch.suffix =
            gpu.arch.suffix == 'f' && is_newer("12.9", destination.torch().cuda) ? 'a' : gpu.arch.suffix;
      }
    }
  }
  return own.empty() ? "" : format_gpu_list(gpus);
}

}  // namespace

std::string estimate_build_time(double cpu_minutes, size_t gpus, int compilers) {
  if (cpu_minutes == 0) {
    return "it has never been timed, and may take hours";
  }
  // A second GPU does not repeat the host's passes, and no number of cores shortens the longest file.
  const double work = cpu_minutes * (1 + 0.5 * static_cast<double>(std::max<size_t>(gpus, 1) - 1));
  const auto minutes =
      static_cast<size_t>(std::ceil(std::max(work / std::max(compilers, 1), std::min(work, 3.0))));
  return "about " + (minutes < 100 ? count_of(minutes, "minute") : count_of((minutes + 30) / 60, "hour"));
}

fs::path LocalBuild::family(const Wanted& wanted, const std::string& ref, const Destination& destination) {
  const std::string key = config_without_components(destination) + destination.torch().version + "\n" + ref;
  fs::path folder = user_cache_folder() / "installs" / fmt::format("{}-{:.12}", wanted.name, sha256_of(key));
  use_cache_entry(folder);
  return folder;
}

std::vector<Built> LocalBuild::finished_in(const fs::path& family) {
  const auto folders_in = [](const fs::path& folder) {
    return fs::is_directory(folder) ? list_folder(folder) : std::vector<fs::path>();
  };
  std::vector<Built> builds;
  for (const fs::path& root : folders_in(family)) {
    for (const fs::path& folder : folders_in(default_built_folder({.root = root}))) {
      try {
        if (const std::optional<Built> built = Built::read(folder)) {
          built->require_unchanged();
          builds.push_back(*built);
        }
      } catch (const Error& error) {
        note("not using an earlier build: {}", error.what());
      }
    }
  }
  return builds;
}

LocalBuild::LocalBuild(const Wanted& wanted, const std::string& ref, const Destination& destination)
    : root_(family(wanted, ref, destination) / replace_all(format_gpu_list(destination.gpus()), ";", "-")),
      lock_(root_ / "lock", "the build of " + wanted.name),
      has_recipe_(wanted.recipe != nullptr) {
  write_repository(wanted, ref, destination);
  config_ = load_config(root_ / "versions.yaml");
  config_.installed_packages = {destination.torch().packages};
  std::ranges::copy(destination.python().packages, std::back_inserter(config_.installed_packages));
  if (const auto obstacle = why_not_buildable(all_rows(config_).front())) {
    throw Error("{} cannot be built here: {}", wanted.name, *obstacle);
  }
}

void LocalBuild::write_repository(const Wanted& wanted, const std::string& ref,
                                  const Destination& destination) {
  AddRequest request{.name = wanted.name, .sdist = has_recipe_ ? "" : wanted.name, .ref = ref};
  if (has_recipe_) {
    request.overrides.gpu_list = gpus_for_recipe(*wanted.recipe, destination);
  } else {
    request.overrides.gpu_list_if_cuda = format_gpu_list(destination.gpus());
  }
  // An earlier wheelhouse may have had another recipe.
  remove_tree(root_ / kBuilderFolder);
  YamlEditor editor(config_without_components(destination), root_ / "versions.yaml");
  const Addition addition = prepare_addition(parse_config(editor.bytes(), root_ / "versions.yaml"), request);
  if (const auto pin =
          addition.project.metadata.requirement_against_torch(destination.torch().public_version())) {
    throw Error("{0} {1} requires {2}, and torch {3} is installed; name another version, as in {0}==VERSION",
                wanted.name, ref, *pin, destination.torch().version);
  }
  cpu_minutes_ = has_recipe_ ? wanted.recipe->cpu_minutes
                             : 1 + kMinutesForACudaFile * static_cast<double>(addition.project.cuda_files);

  editor.append({"components"}, addition.entry.node);
  write_file(root_ / "versions.yaml", editor.bytes());
  write_file(root_ / kBuilderFolder / (addition.builder + ".sh"), addition.script);
  for (const std::string_view name : kSharedScripts) {
    write_file(root_ / kBuilderFolder / name, shipped_scripts().at(name));
  }
  for (const auto& [patch, text] : addition.patches) {
    write_file(patch, text);
  }
}

std::string LocalBuild::describe() const {
  const Row row = all_rows(config_).front();
  const int compilers =
      std::min(available_resources().cores, static_cast<int>(memory_budget() / kCudaCompilerMemory));
  return fmt::format("build {} {}; {}", row.component.ref,
                     has_recipe_ ? "by its recipe" : "from its source release",
                     estimate_build_time(cpu_minutes_, row.settings.gpu_archs.size(), compilers));
}

std::vector<fs::path> LocalBuild::run() const {
  Resolver resolver(config_);
  Failures failures;
  std::vector<ResolvedRow> rows = resolver.resolve(all_rows(config_), failures);
  failures.throw_if_any();
  const Step step = make_plan(std::move(rows), Catalog()).front();
  // A finished build that is here has been found not to fit, as one from a newer system may.
  build_row(config_, step.resolved, resolver, {.force = true});
  // The objects stay in the compiler cache.
  remove_tree(config_.state_folder() / "work");
  return Built::find(default_built_folder(config_), step.row()).value().wheels();
}

}  // namespace wheelhouse
