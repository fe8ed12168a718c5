#include "toolchain/toolchain.hpp"

#include <mutex>

#include "host/conda.hpp"
#include "host/machine.hpp"
#include "host/uv.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "toolchain/compiler_choice.hpp"
#include "toolchain/conda_tools.hpp"
#include "toolchain/fetched_toolkit.hpp"
#include "toolchain/inherited_variables.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/python_environment.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

/// A compiler for another glibc cannot read the headers of a distribution's Python.
Python python_for(const Row& row, bool has_host_compiler, Progress& progress) {
  std::optional<Python> python = has_host_compiler ? find_python(row.target.python) : std::nullopt;
  if (!python && row.component.portable && has_host_compiler) {
    python = find_python({});
  }
  return python && (python->has_headers || row.component.portable)
             ? *python
             : fetched_python(row.target.python, progress);
}

void note_conda_packages(Toolchain& toolchain, const std::string& tool, const fs::path& prefix) {
  if (prefix.parent_path() == conda_prefix("").parent_path()) {
    toolchain.versions["conda_" + tool] = conda_packages_in(prefix);
  }
}

std::optional<CudaToolkit> host_toolkit_for(const Row& row) {
  const std::string choice = environment_variable("WHEELHOUSE_CUDA").value_or("auto");
  if (choice == "wheels") {
    return std::nullopt;
  }
  if (choice != "auto") {
    throw Error("WHEELHOUSE_CUDA is '{}'; set it to auto or wheels", choice);
  }
  std::vector<std::string> headers = {"cuda_runtime.h"};
  if (needs_cuda_libraries(row)) {
    headers.insert(headers.end(), {"cublas_v2.h", "cusolverDn.h", "cusparse.h"});
  }
  if (row.settings.requires_cudnn) {
    headers.insert(headers.end(), {"cudnn.h", "nccl.h"});
  }
  return find_cuda_toolkit(row.target.cuda, headers);
}

/// "9.19.0", from a header that defines CUDNN_MAJOR, CUDNN_MINOR and CUDNN_PATCHLEVEL.
std::string version_in_header(const fs::path& header, const std::string& prefix) {
  const std::string text = read_file(header);
  std::vector<std::string> numbers;
  for (const char* part : {"_MAJOR", "_MINOR", "_PATCH"}) {
    const std::string_view rest = split_once(text, "#define " + prefix + part).second;
    numbers.emplace_back(trim(split_once(split_once(rest, "\n").first, " ").second));
  }
  return join(numbers, ".");
}

void prepend(std::string& folders, const fs::path& folder) {
  folders = folders.empty() ? folder.string() : fmt::format("{}:{}", folder.string(), folders);
}

void add_inherited_variables(Toolchain& toolchain) {
  InheritedVariables inherited = sort_inherited_variables(current_environment());
  if (!inherited.ignored_settings.empty()) {
    static std::once_flag said;
    std::call_once(said, [&] {
      note("builders do not see this shell's {}, which is usually fine; extra_env can set what one needs",
           join(inherited.ignored_settings, ", "));
    });
  }
  if (!inherited.kept_on_request.empty()) {
    toolchain.versions["kept_variables"] = join(inherited.kept_on_request, " ");
  }
  toolchain.environment = std::move(inherited.passed);
  toolchain.environment.emplace("PATH", "/usr/bin:/bin");
  // Compilers must report errors in words that we recognise.
  toolchain.environment["LANG"] = "C.UTF-8";
  toolchain.environment["PYTHONUNBUFFERED"] = "1";
  toolchain.environment["PIP_DISABLE_PIP_VERSION_CHECK"] = "1";
  toolchain.environment["PIP_ROOT_USER_ACTION"] = "ignore";
  if (const auto index = configured_package_index()) {
    toolchain.environment["PIP_INDEX_URL"] = *index;
  }
}

void add_cuda(Toolchain& toolchain, const Row& row, const CudaToolkit& toolkit) {
  note_conda_packages(toolchain, "cuda", toolkit.home);
  toolchain.cuda_home = toolkit.home;
  toolchain.versions["nvcc"] = toolkit.nvcc_version;
  if (const auto header = toolkit.find_header("cudnn_version.h"); header && row.settings.requires_cudnn) {
    toolchain.versions["cudnn"] = version_in_header(*header, "CUDNN");
  }
  if (const auto header = toolkit.find_header("nccl.h"); header && needs_cuda_libraries(row)) {
    toolchain.versions["nccl"] = version_in_header(*header, "NCCL");
  }

  Environment& environment = toolchain.environment;
  // torch, other setup.py files and CMake each look at a name of their own.
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"}) {
    environment[name] = toolkit.home;
  }
  environment["CUDACXX"] = toolkit.home / "bin/nvcc";
  if (row.settings.requires_cudnn && fs::exists(toolkit.home / "include/cudnn.h")) {
    environment["CUDNN_PATH"] = toolkit.home;
  }
  prepend(environment["PATH"], toolkit.home / "bin");
  prepend(environment["LIBRARY_PATH"], toolkit.home / "lib64/stubs");
}

void add_compiler_version(Toolchain& toolchain, const Row& row) {
  Process compiler{.arguments = {"/bin/sh", "-c", "${CXX:-c++} --version"},
                   .environment = toolchain.environment};
  for (const EnvironmentEntry& entry : row.settings.extra_env) {
    compiler.environment[entry.name] = entry.value;
  }
  if (const CapturedOutput banner = capture_output(compiler); banner.exit.succeeded()) {
    toolchain.versions["cxx"] = split_once(banner.out, "\n").first;
    // The compiler cache must not take the objects that were made with another glibc's headers.
    toolchain.versions["cxx"] += toolchain.glibc.empty() ? "" : ", glibc " + toolchain.glibc;
  }
}

}  // namespace

std::optional<std::string> why_not_buildable(const Row& row) {
  if (!row.component.portable && row.target.arch != host_arch()) {
    return fmt::format("it is for {}, and this machine is {}", row.target.arch, host_arch());
  }
  if (is_newer(row.settings.manylinux, host_glibc())) {
    return fmt::format("it is built against glibc {}, and this machine, with {}, could not load it",
                       row.settings.manylinux, host_glibc());
  }
  if (!row.component.requires_cuda || can_fetch_toolkit(row.target.cuda)) {
    return std::nullopt;
  }
  if (!row.settings.manylinux.empty()) {
    return "CUDA 11 does not take the compiler that `manylinux` needs; set `manylinux: false`";
  }
  if (!host_toolkit_for(row)) {
    return fmt::format(
        "no complete CUDA {} toolkit{} was found, and only those from CUDA 12 on are fetched; install it and "
        "set CUDA_HOME",
        major_minor(row.target.cuda), row.settings.requires_cudnn ? " with cuDNN and NCCL" : "");
  }
  if (!find_program("c++")) {
    return "its nvcc needs a C++ compiler; install one, for example with `apt install g++-11`";
  }
  return std::nullopt;
}

Toolchain shared_toolchain(const Config& config, const Row& row, Progress& progress) {
  const auto host_toolkit = row.component.requires_cuda ? host_toolkit_for(row) : std::nullopt;
  Toolchain toolchain{.glibc = glibc_of_fetched_compiler(row, host_toolkit.has_value())};
  toolchain.base_python = python_for(row, toolchain.glibc.empty(), progress);
  toolchain.versions["python"] = toolchain.base_python.version;
  note_conda_packages(toolchain, "python", toolchain.base_python.program.parent_path().parent_path());

  // torch comes before the compilers, so that a pair which does not exist costs no large download.
  const PythonEnvironment shared = shared_environment(config, row, toolchain.base_python, progress);
  toolchain.python = shared.python();
  toolchain.shared_packages = shared.site_packages();
  toolchain.package_folders = {shared.site_packages()};
  if (row.component.requires_torch && !config.installed_packages.empty()) {
    toolchain.shared_packages = config.installed_packages.front();
    std::ranges::copy(config.installed_packages, std::back_inserter(toolchain.package_folders));
  }
  if (row.component.requires_torch) {
    toolchain.versions["torch"] =
        installed_version(toolchain.shared_packages, "torch").value_or(row.target.torch);
  }
  add_inherited_variables(toolchain);
  if (!toolchain.glibc.empty()) {
    const fs::path compiler = fetched_compiler(toolchain.glibc, progress);
    note_conda_packages(toolchain, "compiler", compiler);
    prepend(toolchain.environment["PATH"], compiler / "bin");
  }
  if (row.component.requires_cuda) {
    add_cuda(toolchain, row, host_toolkit ? *host_toolkit : fetched_toolkit(row, toolchain, progress));
  }
  prepend(toolchain.environment["PATH"], shared.bin());
  return toolchain;
}

Toolchain prepare_toolchain(const Config& config, const Row& row, const fs::path& work_folder,
                            Progress& progress) {
  Toolchain toolchain = shared_toolchain(config, row, progress);
  toolchain.work_folder = fs::absolute(work_folder);
  const PythonEnvironment own = private_environment(toolchain.work_folder / "venv", toolchain.package_folders,
                                                    toolchain.base_python, progress);
  toolchain.python = own.python();
  toolchain.own_packages = own.site_packages();
  prepend(toolchain.environment["PATH"], own.bin());
  toolchain.environment["VIRTUAL_ENV"] = own.folder;
  // A source with no git repository of its own must not take its version from the one around it.
  toolchain.environment["GIT_CEILING_DIRECTORIES"] = fs::absolute(work_folder);
  // Build folders made there are as far from the source in every row, which the compiler cache needs.
  const fs::path temporary = toolchain.work_folder / "tmp";
  remove_tree(temporary);
  make_folders(temporary);
  toolchain.environment["TMPDIR"] = temporary;
  add_compiler_version(toolchain, row);

  for (const auto& [tool, version] : toolchain.versions) {
    progress.log(fmt::format("{}: {}\n", tool, version));
  }
  progress.log(fmt::format("PATH: {}\n", toolchain.environment["PATH"]));
  return toolchain;
}

void check_torch_was_kept(const Row& row, const Toolchain& toolchain) {
  const auto other = installed_version(toolchain.own_packages, "torch");
  if (other && row.component.requires_torch) {
    throw Error(
        "the builder installed its own torch {}, which hid the row's torch {}; have it install its "
        "requirements with `pip install --no-deps`",
        *other, toolchain.versions.at("torch"));
  }
}

}  // namespace wheelhouse
