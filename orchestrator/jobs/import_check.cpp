#include "jobs/import_check.hpp"

#include <algorithm>

#include "host/offline.hpp"
#include "jobs/fetch_row.hpp"
#include "jobs/import_attempt.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"
#include "toolchain/fetched_toolkit.hpp"
#include "toolchain/inherited_variables.hpp"
#include "toolchain/installer.hpp"
#include "toolchain/python_environment.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

using Words = std::vector<std::string>;

Words operator+(Words words, const Words& more) {
  words.insert(words.end(), more.begin(), more.end());
  return words;
}

void add_to_index(const fs::path& index, const Built& built) {
  for (const RecordedWheel& wheel : built.record.wheels) {
    // Without dependencies to resolve, uv knows of Requires-Python only what the link says.
    write_file(index / wheel.name.package() / "index.html",
               fmt::format(R"(<a href="{}#sha256={}" data-requires-python="{}" data-upload-time="{}">{}</a>)",
                           file_url(built.folder / wheel.name.text()), wheel.sha256,
                           replace_all(replace_all(wheel.requires_python, "<", "&lt;"), ">", "&gt;"),
                           built.record.build_time, wheel.name));
  }
}

Words pins_of(const Built& built) {
  Words pins;
  for (const RecordedWheel& wheel : built.record.wheels) {
    pins.push_back(fmt::format("{}=={}", wheel.name.package(), wheel.name.version));
  }
  return pins;
}

void install_alone(const Installer& installer, const std::string& index, const Words& arguments) {
  // uv would keep every wheel that we ever built, unpacked, in its cache.
  installer.run("install the built wheels", Words{"pip", "install", "--no-deps", "--no-cache", "--offline",
                                                  "--index", index, "--default-index", index} +
                                                arguments);
}

bool has_driver(const Process& python) {
  Process probe = python;
  probe.arguments.emplace_back("import ctypes; ctypes.CDLL('libcuda.so.1')");
  return capture_output(probe).exit.succeeded();
}

/// Toolkits have their stubs under the names that the linker wants, and the loader wants others.
void offer_driver_stubs(const Toolchain& toolchain, const fs::path& folder) {
  const fs::path& cuda_home = toolchain.cuda_home;
  const fs::path stubs = cuda_home / "lib64/stubs";
  make_folders(folder);
  if (fs::exists(stubs / "libnvidia-ml.so")) {
    fs::create_symlink(stubs / "libnvidia-ml.so", folder / "libnvidia-ml.so.1");
  }
  const bool has_stub = fs::exists(stubs / "libcuda.so");
  if (!has_stub) {
    make_driver_stub(toolchain, cuda_home, folder);
  }
  fs::create_symlink((has_stub ? stubs : folder) / "libcuda.so", folder / "libcuda.so.1");
}

void add_library_folder(Process& python, const fs::path& folder) {
  std::string& folders = python.environment["LD_LIBRARY_PATH"];
  folders += (folders.empty() ? "" : ":") + folder.string();
}

/// Returns which driver the imports will see.
std::string provide_cuda(Process& python, const Row& row, const Toolchain& toolchain, const fs::path& stubs) {
  const fs::path& cuda_home = toolchain.cuda_home;
  python.environment["CUDA_HOME"] = cuda_home;
  if (!row.component.requires_torch) {
    // torch brings CUDA's libraries with it, and the toolkit's would get in their way.
    add_library_folder(python, cuda_home / "lib64");
  }
  if (has_driver(python)) {
    return "real";
  }
  if (!fs::exists(cuda_home / "include/cuda.h")) {
    // Nothing that was compiled with this toolkit calls the driver.
    return "";
  }
  offer_driver_stubs(toolchain, stubs);
  add_library_folder(python, stubs);
  return "stub";
}

/// A module that the row does not name may be beyond any check here. That gives a warning, and false.
bool import_module(const Process& python, const Row& row, const std::string& module, bool has_dependencies,
                   Progress& progress) {
  const ImportAttempt attempt(python, module, row.component.requires_torch);
  const CapturedOutput& output = attempt.output();
  progress.log(fmt::format("import {}\n{}{}", module, output.out, output.err));
  const bool is_guess = row.settings.imports_from_wheels;
  if (attempt.succeeded() || (is_guess && attempt.found_plain_library())) {
    return attempt.succeeded();
  }
  if (is_guess && (attempt.needs_gpu() || (!has_dependencies && attempt.lacks_dependency()))) {
    warn(
        "{}: `import {}` was not checked, as {}. To settle it, name the modules to check in `imports`; the "
        "log is {}",
        row.label(), module,
        attempt.needs_gpu() ? "it needs a GPU" : "its dependencies cannot be installed from wheels",
        display_path(progress.log_file()));
    return false;
  }
  std::string advice;
  if (contains(output.err, "ModuleNotFoundError")) {
    advice =
        "Only the wheel and the dependencies that it declares are installed there, so add any other with a "
        "patch.\n  ";
  }
  if (is_guess) {
    advice += fmt::format(
        "If {} is not meant to be imported, name other modules in `imports`, or none with `imports: []`.\n  ",
        module);
  }
  throw Error("`import {}` fails in a clean environment:\n    {}\n  {}The log is {}", module,
              describe_failure(output), advice, display_path(progress.log_file()))
      .see("fails-in-a-clean-environment");
}

Words modules_to_import(const Row& row, const Built& built, const Toolchain& toolchain) {
  // A portable row may have been built with a Python that its wheels do not support.
  if (!row.settings.imports_from_wheels ||
      PythonVersion::parse(toolchain.versions.at("python")) != row.target.python) {
    return row.settings.imports;
  }
  return modules_in_wheels(built.wheels());
}

/// Returns whether it could. Only a row that names its imports has dependencies compiled, and fails without
/// them.
bool install_dependencies(const Installer& installer, const Row& row, const Built& built,
                          const Words& arguments) {
  if (is_offline() && !has_fetched_dependencies(built)) {
    // A warning would make the check weaker than it is with a network.
    installer.run(
        "install the dependencies that the built wheels declare while offline. The build is kept; "
        "`wheelhouse "
        "fetch` now reads them from it",
        arguments);
    return true;
  }
  if (!row.settings.imports_from_wheels) {
    installer.run("install the dependencies that the built wheels declare", arguments);
    return true;
  }
  const CapturedOutput output = installer.attempt(arguments + Words{"--no-build"});
  if (!output.exit.succeeded()) {
    warn("{}: cannot install the dependencies that the built wheels declare:\n    {}", row.label(),
         describe_failure(output));
  }
  return output.exit.succeeded();
}

Process clean_python(const PythonEnvironment& environment) {
  Process python{.arguments = {environment.python(), "-I", "-B", "-X", "faulthandler", "-c"},
                 .folder = environment.folder,
                 .environment = sort_inherited_variables(current_environment()).passed};
  python.environment["PATH"] = fmt::format("{}:{}", environment.bin().string(),
                                           environment_variable("PATH").value_or("/usr/bin:/bin"));
  return python;
}

}  // namespace

ImportCheck check_imports(const Row& row, const Built& built, const std::vector<Built>& siblings,
                          const Toolchain& toolchain, const fs::path& folder, Progress& progress) {
  progress.start_phase("import check");
  remove_tree(folder);
  make_folders(folder);
  const TemporaryFolder scratch(fs::absolute(folder));
  const fs::path index = scratch.path() / "simple";
  const PythonEnvironment environment{scratch.path() / "venv"};
  const Installer installer(environment.folder, FolderState::missing, progress);
  Words pins = pins_of(built);
  const Words modules = modules_to_import(row, built, toolchain);
  ImportCheck result;

  if (modules.empty()) {
    add_to_index(index, built);
    // The Python that built a portable row may not be one that pip would install its wheels into.
    const Words for_row =
        row.component.portable ? Words{"--python-version", row.target.python.text()} : Words{};
    install_alone(installer, file_url(index),
                  Words{"--python", toolchain.python, "--target", environment.folder} + for_row + pins);
    return result;
  }

  // Users will get them from the same index.
  for (const Built& sibling : siblings) {
    add_to_index(index, sibling);
  }
  add_to_index(index, built);
  installer.create_environment(toolchain.python);
  install_alone(installer, file_url(index), pins);
  if (row.component.requires_torch) {
    link_torch_into(environment, toolchain.shared_packages);
    pins.push_back("torch==" + toolchain.versions.at("torch"));
  }
  const bool has_dependencies =
      install_dependencies(installer, row, built, Words{"pip", "install", "--index", file_url(index)} + pins);

  Process python = clean_python(environment);
  if (!toolchain.cuda_home.empty()) {
    result.driver = provide_cuda(python, row, toolchain, scratch.path() / "stubs");
  }
  for (const std::string& module : modules) {
    if (import_module(python, row, module, has_dependencies, progress)) {
      result.modules.push_back(module);
    }
  }
  return result;
}

bool imports_anything(const Row& row, const Record& record) {
  return !passed_import_check(row, record) &&
         (row.settings.imports_from_wheels || !row.settings.imports.empty());
}

bool passed_import_check(const Row& row, const Record& record) {
  return record.import_check && std::ranges::all_of(row.settings.imports, [&](const std::string& module) {
           return std::ranges::count(record.import_check->modules, module) > 0;
         });
}

}  // namespace wheelhouse
