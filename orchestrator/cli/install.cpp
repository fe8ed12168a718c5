#include "install/install.hpp"

#include "cli/shared_options.hpp"
#include "maintain/recipe.hpp"

namespace wheelhouse {
namespace {

Action declare_install(Options& options) {
  auto& request = options.keep<InstallRequest>();
  options.option("packages", "NAME[==VERSION]", &request.packages,
                 "One that `wheelhouse recipes` lists, or any with a source release");
  options.require("packages");
  options.option("--python", "PATH", &request.python,
                 "The Python or environment to install into (default: the active one)");
  const auto& gpu_archs =
      options.text("--gpu-archs", "LIST", "Build for these compute capabilities, not this machine's GPUs");
  options.option("--index", "URL_OR_DIR", &request.index, "A site to ask first for a wheel that fits");
  options.option("--dry-run", "", &request.is_dry_run, "Only say what would be done");
  const std::string some_recipe = all_recipes().front().name;
  options.example(some_recipe, "For the active environment's torch, and this machine's GPUs");
  options.example(some_recipe + " --gpu-archs 9.0 --python .venv",
                  "On a machine without the GPU, such as a login node");

  return [&](const GlobalOptions& /*global*/) {
    request.gpu_archs = check_option("--gpu-archs", gpu_archs, parse_gpu_list);
    install_packages(request);
    return 0;
  };
}

const Registration kInstall(5, "install", declare_install,
                            "Put a package into your environment, built for its torch and your GPUs");

}  // namespace
}  // namespace wheelhouse
