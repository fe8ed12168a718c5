#include "toolchain/python_environment.hpp"

#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "wheel/record_file.hpp"

namespace wheelhouse {
namespace {

/// What nearly every build needs. torch 2.11 refuses setuptools 82.
constexpr std::string_view kBuildTools =
    "ninja==1.13.0 packaging==25.0 pip==25.3 setuptools==80.9.0 wheel==0.45.1";

void install_build_tools(const Installer& installer) {
  std::vector<std::string> arguments = split_words(fmt::format("pip install {}", kBuildTools));
  // The versions are fixed, so uv's cache is as good as the index, and quicker.
  arguments.emplace_back("--offline");
  if (!installer.attempt(arguments).exit.succeeded()) {
    arguments.pop_back();
    installer.run("install the build tools", arguments);
  }
}

/// pip's own scripts would install into the environment that holds them, which is the shared one.
void add_pip_commands(const PythonEnvironment& environment, const Python& python) {
  for (const std::string& suffix : {std::string(), std::string("3"), major_minor(python.version)}) {
    const fs::path command = environment.bin() / ("pip" + suffix);
    write_file(command, "#!/bin/sh\nexec \"${0%/*}/python\" -m pip \"$@\"\n");
    fs::permissions(command, fs::perms::owner_exec, fs::perm_options::add);
  }
}

bool is_build_tool(const fs::path& dist_info) {
  const std::string folder = dist_info.filename();
  return contains(fmt::format(" {}", kBuildTools), fmt::format(" {}==", split_once(folder, "-").first));
}

}  // namespace

fs::path PythonEnvironment::site_packages() const {
  for (const fs::path& entry : list_folder(folder / "lib")) {
    if (fs::is_directory(entry / "site-packages")) {
      return entry / "site-packages";
    }
  }
  throw Error("{} has no site-packages; delete it, and it will be made again", folder.string());
}

PythonEnvironment shared_environment(const Config& config, const Row& row, const Python& python,
                                     Progress& progress) {
  const Target& target = row.target;
  const std::string torch_index = replace_all(config.torch_index, "{cuda}", cuda_label(target.cuda));
  std::string name = "py" + python.version;
  std::string recipe = fmt::format("{} {}", python.program.string(), kBuildTools);
  const bool needs_torch = row.component.requires_torch && config.installed_packages.empty();
  if (needs_torch) {
    name += fmt::format("-{}-torch{}", cuda_label(target.cuda), target.torch);
    recipe += fmt::format(" {} {}", target.cxx11_abi, torch_index);
  }
  const fs::path folder =
      user_cache_folder() / "environments" / fmt::format("{}-{}", name, sha256_of(recipe).substr(0, 12));

  ensure_cached_folder(folder, "the environment " + name, [&](FolderState state) {
    progress.start_phase("installing the build tools");
    const Installer installer(folder, state, progress);
    installer.create_environment(python.program);
    install_build_tools(installer);
    if (needs_torch) {
      progress.start_phase("installing torch " + target.torch);
      install_torch(installer, target, torch_index);
    }
  });
  return {folder};
}

PythonEnvironment private_environment(const fs::path& folder, const std::vector<std::string>& shared,
                                      const Python& python, Progress& progress) {
  remove_tree(folder);
  Installer(folder, FolderState::missing, progress).create_environment(python.program);
  PythonEnvironment environment{folder};
  write_file(environment.site_packages() / "wheelhouse-shared.pth", join(shared, "\n") + "\n");
  add_pip_commands(environment, python);
  return environment;
}

void link_torch_into(const PythonEnvironment& environment, const fs::path& from) {
  const fs::path to = environment.site_packages();
  for (const fs::path& dist_info : list_folder(from)) {
    const std::string folder = dist_info.filename();
    // The wheel under test may itself be one of torch's dependencies, as triton is.
    if (dist_info.extension() != ".dist-info" || is_build_tool(dist_info) ||
        installed_version(to, split_once(folder, "-").first)) {
      continue;
    }
    for_each_record_row(read_file(dist_info / "RECORD"), [&](const RecordRow& file) {
      if (!file.path.starts_with("../") && !fs::exists(to / file.path)) {
        make_folders((to / file.path).parent_path());
        fs::create_symlink(from / file.path, to / file.path);
      }
    });
  }
}

}  // namespace wheelhouse
