#include "launcher/launch_settings.hpp"

#include <nlohmann/json.hpp>

#include "host/machine.hpp"
#include "os/files.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

void write_script(const fs::path& path, const std::string& command) {
  write_file(path, fmt::format("#!/bin/sh\nexec {} \"$@\"\n", command));
  fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
}

/// Without ninja, torch runs nvcc by its full path and ignores PYTORCH_NVCC, as do setup.py files that call
/// nvcc themselves.
constexpr std::string_view kPythonHook = R"(import os
import subprocess

_start = subprocess.Popen.__init__


def _start_through_launcher(self, args, *more, **options):
    launcher = os.environ.get("WHEELHOUSE_LAUNCHER")
    program = str(args[0]) if isinstance(args, (list, tuple)) and args else ""
    is_nvcc = os.path.basename(program) == "nvcc" and not (options.get("executable") or options.get("shell"))
    if launcher and is_nvcc and "-c" in args and os.path.dirname(program) != os.path.dirname(launcher):
        args = [launcher, *args]
    _start(self, args, *more, **options)


subprocess.Popen.__init__ = _start_through_launcher
)";

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuArch, major, minor, suffix)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GpuRequest, arch, with_ptx)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shard, number, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LaunchSettings, work, cache, store, shared_packages, own_packages,
                                   toolchain, cores, memory, shard, gpus, enforce_arch_list, ptx_from,
                                   compares_ptx, reuses_steps)

LaunchSettings LaunchSettings::load(const fs::path& work) {
  return nlohmann::json::from_cbor(read_file(LaunchSettings{.work = work}.folder() / "settings"));
}

void LaunchSettings::install(Environment& environment) const {
  remove_tree(folder());
  // Unlike JSON, CBOR takes a path that is not UTF-8.
  std::string saved;
  nlohmann::json::to_cbor(*this, saved);
  write_file(folder() / "settings", saved);

  const auto call = [&](std::string_view command) {
    return fmt::format("{} {} {}", shell_word(this_program().native()), command, shell_word(work.native()));
  };
  const std::string launch = call(kLaunchCommand);
  write_script(folder() / "launch", launch);
  write_script(folder() / "admit/wheelhouse-admit", call(kAdmitCommand));
  write_script(folder() / "nvcc", launch + " \"${CUDA_HOME:-/usr/local/cuda}/bin/nvcc\"");
  for (const char* tool : {"cicc", "ptxas"}) {
    write_script(device_tools() / tool, call(kDeviceStepCommand) + " " + tool);
  }
  if (environment.contains("CUDA_HOME")) {
    write_file(own_packages / "wheelhouse_launcher.py", kPythonHook);
    write_file(own_packages / "wheelhouse-launcher.pth", "import wheelhouse_launcher\n");
  }
  // setuptools takes the compiler that Python was built with, which Debian and Ubuntu name in full.
  const std::string triplet = host_arch().text() + "-linux-gnu-";
  for (const std::string& name :
       std::vector<std::string>{"c++", "g++", "cc", "gcc", triplet + "g++", triplet + "gcc"}) {
    if (find_program(name, environment["PATH"])) {
      write_script(shims() / name, fmt::format("{} {}", launch, name));
    }
  }

  environment["PATH"] = fmt::format("{}:{}", shims().string(), environment["PATH"]);
  environment.emplace("PYTORCH_NVCC", shell_word((folder() / "nvcc").native()));
  for (const char* name : {"WHEELHOUSE_LAUNCHER", "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER",
                           "CMAKE_CUDA_COMPILER_LAUNCHER"}) {
    environment.emplace(name, folder() / "launch");
  }
  if (shard.is_partial()) {
    // They would keep a dependency that the builder compiles, stand-ins and all.
    environment["PIP_NO_CACHE_DIR"] = "1";
    environment["UV_NO_CACHE"] = "1";
  }
}

}  // namespace wheelhouse
