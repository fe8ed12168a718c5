#include "install/destination.hpp"

#include <unistd.h>

#include "host/uv.hpp"
#include "jobs/import_attempt.hpp"
#include "maintain/new_entry.hpp"
#include "os/console.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"
#include "toolchain/installer.hpp"
#include "wheel/name.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

constexpr std::chrono::seconds kSmiDeadline(15);

/// In the order in which uv looks. Empty for the one on PATH.
std::string interpreter_of(const std::string& given) {
  if (!given.empty()) {
    return given;
  }
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"}) {
    if (const auto folder = environment_variable(variable)) {
      return *folder + "/bin/python";
    }
  }
  return fs::exists(".venv/pyvenv.cfg") ? ".venv/bin/python" : "";
}

void require_torch_with_cuda(const LocalEnvironment& here) {
  if (!here.python) {
    throw Error(
        "there is no python3 on PATH; activate the environment to install into, or name it with --python");
  }
  const std::string program = here.python->program;
  if (here.python->free_threaded || here.python->implementation != "cpython") {
    throw Error("{} is not an ordinary CPython, which is all that wheelhouse builds for", program);
  }
  if (here.torch() == nullptr) {
    throw Error(
        "{} has no torch, and a wheel is built for one torch. Install the torch that you will use, as with "
        "`uv pip install --python {} torch`, or name another environment with --python",
        program, shell_word(program))
        .see("has-no-torch-or-is-built-without-cuda");
  }
  if (here.torch()->cuda.empty()) {
    throw Error(
        "the torch {} of {} is built without CUDA. Replace it with a CUDA build, as with "
        "`uv pip install --python {} --reinstall-package torch --torch-backend auto torch`",
        here.torch()->version, program, shell_word(program))
        .see("has-no-torch-or-is-built-without-cuda");
  }
}

void require_writable(const Interpreter& python) {
  if (python.is_managed || access(python.own_packages.c_str(), W_OK) != 0) {
    throw Error(
        "{} {}. Make an environment that sees its torch, with `{} -m venv --system-site-packages env`, and "
        "pass --python env",
        python.program.string(),
        python.is_managed ? "belongs to the system's package manager"
                          : "is in a folder that you cannot write to",
        shell_word(python.program.native()));
  }
}

void require_gpus_known(const GpuList& gpus, const InstalledTorch& torch) {
  for (const GpuRequest& gpu : gpus) {
    const bool is_too_old = !is_newer("13", torch.cuda) && is_newer("7.5", gpu.arch.text());
    if (is_too_old || without_unknown_gpus(gpu.arch.text(), {{.cuda = torch.cuda}}).empty()) {
      throw Error(
          "torch {} is built with CUDA {}, which cannot compile for the GPU {}; install a torch for {}",
          torch.version, torch.cuda, gpu.arch, is_too_old ? "CUDA 12.6" : "a newer CUDA");
    }
  }
}

/// A dependency may have replaced a package that was there, and the user should learn of that.
void note_changes(const CapturedOutput& installer) {
  for (const std::string& line : split(installer.out + installer.err, '\n')) {
    if (line.starts_with(" + ") || line.starts_with(" - ") || trim(line).starts_with("Successfully ")) {
      note("  {}", trim(split_once(line, " (from ").first));
    }
  }
}

}  // namespace

Destination::Destination(const std::string& python, const GpuList& gpu_archs)
    : here_(examine_environment(
          {.python = interpreter_of(python), .gpu_archs = gpu_archs, .smi_deadline = kSmiDeadline})),
      gpus_(gpu_archs) {
  require_torch_with_cuda(here_);
  require_writable(*here_.python);
  for (const Problem& problem : environment_findings(here_)) {
    warn("{}; {}", problem.message, problem.fix);
  }
  if (gpus_.empty()) {
    gpus_ = collect(here_.gpu_archs, [](const GpuArch& gpu) { return GpuRequest{gpu}; });
  }
  if (gpus_.empty()) {
    throw Error(
        "no NVIDIA GPU was found here. Name those that it will run on, as in --gpu-archs 9.0 for the H100; "
        "there, `nvidia-smi --query-gpu=compute_cap --format=csv` prints the number")
        .see("no-nvidia-gpu-was-found-here");
  }
  require_gpus_known(gpus_, torch());
}

std::string Destination::describe() const {
  return fmt::format("Python {}, torch {}, CUDA {}, GPU {}", major_minor(python().version), torch().version,
                     torch().cuda, replace_all(format_gpu_list(gpus_), ";", " "));
}

void Destination::install(const std::vector<fs::path>& wheels) const {
  const auto run = [&](std::vector<std::string> arguments) {
    arguments.insert(arguments.end(), wheels.begin(), wheels.end());
    Process uv = uv_process(arguments);
    // Away from any project whose uv settings would apply.
    uv.folder = python().program.root_path();
    if (const auto index = configured_package_index()) {
      uv.environment["PIP_INDEX_URL"] = *index;
    }
    const CapturedOutput output = capture_output(uv);
    if (!output.exit.succeeded()) {
      throw Error("cannot install into {} and keep its torch {}:\n    {}", python().program.string(),
                  torch().version, indented(output.err))
          .see("cannot-install-and-keep-its-torch");
    }
    note_changes(output);
  };
  // Naming it keeps its own exact dependencies too. No index has a say, as the installed one fits.
  const std::string pin = "torch===" + installed_version(torch().packages, "torch").value_or(torch().version);
  if (fs::equivalent(torch().packages, python().own_packages)) {
    std::vector<std::string> arguments = {"pip", "install", "--python", python().program, pin};
    for (const fs::path& wheel : wheels) {
      // Another build of the same version may be there.
      arguments.insert(arguments.end(),
                       {"--reinstall-package", WheelName::parse(wheel.filename().native()).package()});
    }
    run(arguments);
    return;
  }
  // Unlike uv, pip sees the packages of the Python that an environment was made from.
  std::vector<std::string> pip = {
      "tool", "run", "--python", python().program, "pip@25.3", "--python", python().program, "install", pin};
  run(pip);
  pip.pop_back();
  pip.insert(pip.end(), {"--force-reinstall", "--no-deps"});
  run(pip);
}

void Destination::import_module(const std::string& module) const {
  // Not from the current folder, which may hold the package's source.
  const Process process{.arguments = {python().program, "-X", "faulthandler", "-c"}, .folder = "/"};
  if (ImportAttempt(process, module, /*after_torch=*/false).succeeded()) {
    print_result("`import {}` works", module);
    return;
  }
  const ImportAttempt attempt(process, module, /*after_torch=*/true);
  if (attempt.succeeded()) {
    print_result("`import {}` works after `import torch`, which loads libraries that it needs", module);
  } else if (here_.nvidia() == nullptr &&
             (attempt.needs_gpu() || contains(attempt.output().err, "libcuda.so.1"))) {
    warn("`import {}` was not checked, as it needs a GPU", module);
  } else if (!attempt.found_plain_library()) {
    throw Error("it is installed, but `import {}` fails:\n    {}", module, describe_failure(attempt.output()))
        .see("a-wheel-does-not-load");
  }
}

}  // namespace wheelhouse
