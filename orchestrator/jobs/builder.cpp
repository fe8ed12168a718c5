#include "jobs/builder.hpp"

#include <algorithm>
#include <csignal>

#include "config/dialect.hpp"
#include "config/find_builder.hpp"
#include "host/machine.hpp"
#include "host/offline.hpp"
#include "jobs/failures.hpp"
#include "jobs/first_error.hpp"
#include "jobs/refusing_proxy.hpp"
#include "launcher/admission.hpp"
#include "matrix/python_json.hpp"
#include "os/clock.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// As it was typed, if torch takes that: exact names, with one blank or semicolon between them.
std::string gpu_list_for_torch(const Settings& settings) {
  const std::string& typed = settings.torch_cuda_arch_list;
  const auto is_exact = [](const std::string& item) {
    return !item.empty() && format_gpu_list(parse_gpu_list(item)) == item;
  };
  return std::ranges::all_of(split(replace_all(typed, " ", ";"), ';'), is_exact)
             ? typed
             : format_gpu_list(settings.gpu_archs);
}

Environment row_variables(const Row& row, const Checkout& checkout) {
  Environment variables = {
      {"COMPONENT", row.component.name},
      {"REF", row.component.ref},
      {"TARGET_ARCH", row.target.arch.text()},
      {"CUDA_VERSION", row.target.cuda},
      {"PYTHON_VERSION", row.target.python.text()},
      {"TORCH_VERSION", row.target.torch},
      {"TORCH_VISION_VERSION", row.target.torch_vision},
      {"TORCH_AUDIO_VERSION", row.target.torch_audio},
      {"CXX11_ABI", row.target.cxx11_abi_text()},
      {"TORCH_CUDA_ARCH_LIST", gpu_list_for_torch(row.settings)},
      {"MAX_JOBS", std::to_string(row.settings.max_jobs.value_or(available_resources().cores))},
      {"EXTRA_ENV", extra_env_json(row.settings)},
      {"SOURCE_DATE_EPOCH", std::to_string(checkout.timestamp)},
  };
  for (const auto& [name, path] : dialect().path_variables[row.settings.builder]) {
    variables[name] = fs::absolute(checkout.component_folder) / path;
  }
  for (const EnvironmentEntry& entry : row.settings.extra_env) {
    variables[entry.name] = entry.value;
  }
  return variables;
}

std::string describe_failure(const Exit& exit, const Settings& settings, const CompileReport& report) {
  if (exit.timed_out) {
    return fmt::format("was stopped at its build_timeout of {}; {}",
                       format_duration(std::chrono::ceil<std::chrono::seconds>(settings.build_timeout)),
                       report.made_progress()
                           ? "what it compiled is kept, and the same command goes on from there"
                           : "it added nothing to the compiler cache, so raise that, or max_jobs");
  }
  if (!report.killed.empty()) {
    return fmt::format(
        "ran out of memory compiling {}, even alone and with one thread; use a machine with more "
        "memory, or add swap",
        report.killed.front());
  }
  if (exit.status == 128 + SIGKILL) {
    return "was killed, most likely for lack of memory; lower max_jobs";
  }
  return exit.succeeded() ? "left no wheel in dist/" : fmt::format("failed with status {}", exit.status);
}

bool lacked_memory(const Exit& exit, const CompileReport& report) {
  return !exit.timed_out && (!report.killed.empty() || exit.status == 128 + SIGKILL);
}

std::string hint_on(const std::string& error, const Row& row, const Toolchain& toolchain) {
  if (contains(error, "relocation truncated to fit") || contains(error, "relocation overflow")) {
    return "\n  A library's code and data must lie within 2 GiB. Shorten torch_cuda_arch_list, or have nvcc "
           "compress GPU code with -Xfatbin=-compress-all";
  }
  if (contains(error, "ModuleNotFoundError: No module named")) {
    return "\n  If the project needs that module to build and does not say so, put "
           "`install_build_requirements PACKAGE` "
           "into the builder, right after its `source` lines";
  }
  if (toolchain.glibc.empty() ||
      !(contains(error, "No such file or directory") || contains(error, "cannot find -l"))) {
    return "";
  }
  return fmt::format(
      "\n  The compiler that was fetched sees none of this machine's headers and libraries. To use the "
      "host's, {}",
      row.settings.manylinux.empty() ? "set CC and CXX in extra_env"
                                     : "set `manylinux: false` on the component");
}

std::string hint_on_being_offline(const std::string& log, const std::vector<std::string>& requests,
                                  const Row& row) {
  std::string hint;
  if (const auto wanted =
          split_once(split_once(log, "No matching distribution found for ").second, "\n").first;
      !wanted.empty()) {
    hint += fmt::format(
        "\n  This build is offline, and {} was not fetched. Run `wheelhouse fetch --component {} --with {}`",
        wanted, row.component.name, shell_word(wanted));
  }
  if (!requests.empty()) {
    hint += fmt::format(
        "\n  This build is offline, and its builder asked for {}. Make that part of the source, or of "
        "`inputs`",
        join(requests, ", "));
  }
  return hint;
}

std::vector<fs::path> wheels_in(const fs::path& folder) {
  std::vector<fs::path> wheels = fs::is_directory(folder) ? list_folder(folder) : std::vector<fs::path>();
  std::erase_if(wheels, [](const fs::path& file) { return file.extension() != ".whl"; });
  return wheels;
}

void show_report(const CompileReport& report, bool has_cuda, const Row& row, Progress& progress) {
  progress.set_summary(report.summary());
  if (const auto warning = report.cache_warning(has_cuda)) {
    warn("{}: {}", row.label(), *warning);
  }
  if (const auto advice = report.gpus.advice()) {
    warn("{}: {}", row.label(), *advice);
  }
}

/// Empty objects may fail to link, or to load. That is no fault of the shard's own files.
bool only_stand_ins_failed(const Exit& exit, const CompileReport& report) {
  return !exit.timed_out && report.stood_in > 0 && report.failed == 0 && report.killed.empty();
}

}  // namespace

std::vector<fs::path> run_builder(const Config& config, const Row& row, const Checkout& checkout,
                                  const Toolchain& toolchain, Progress& progress,
                                  const CompileOptions& options) {
  const auto script = find_builder(config.root, row.settings.builder);
  if (!script) {
    throw Error("there is no build_scripts/{}.sh; write it, or correct `builder`", row.settings.builder);
  }
  const fs::path dist = checkout.component_folder / "dist";
  remove_tree(dist);
  make_folders(dist);

  progress.start_phase("building");
  Process process{.arguments = {"bash", config.root / *script},
                  .folder = checkout.component_folder,
                  .environment = toolchain.environment,
                  .timeout = row.settings.build_timeout};
  for (const auto& [name, value] : row_variables(row, checkout)) {
    process.environment[name] = value;
    progress.log(fmt::format("{}={}\n", name, value));
  }
  Compilers compilers(row, toolchain, options);
  compilers.attach(process.environment);
  if (const auto warning = memory_warning(compilers.history(), row.settings.max_jobs, memory_budget())) {
    warn("{}: {}", row.label(), *warning);
  }
  std::optional<RefusingProxy> proxy;
  if (is_offline()) {
    proxy.emplace().attach(process.environment);
  }
  FirstError first_error;
  const Exit exit = run_process(process, [&](std::string_view output) {
    progress.log(output);
    first_error.add(output);
  });

  const CompileReport report = compilers.finish(exit.succeeded());
  if (!options.compares_ptx) {
    show_report(report, exit.succeeded() && !row.settings.gpu_archs.empty(), row, progress);
  }

  if (!options.makes_wheels()) {
    remove_tree(dist);
    if (exit.succeeded() || only_stand_ins_failed(exit, report)) {
      return {};
    }
  }
  std::vector<fs::path> wheels = wheels_in(dist);
  if (!exit.succeeded() || wheels.empty()) {
    const std::string failure = script->string() + " " + describe_failure(exit, row.settings, report);
    if (exit.timed_out && report.made_progress()) {
      throw Unfinished("{}", failure);
    }
    const std::string quotation = first_error.quotation();
    throw Error("{}{}{}{}\n  full log: {}", failure, quotation, hint_on(quotation, row, toolchain),
                proxy ? hint_on_being_offline(read_file(progress.log_file()), proxy->requests(), row) : "",
                display_path(progress.log_file()))
        .see(lacked_memory(exit, report) ? "ran-out-of-memory" : "a-builder-failed");
  }
  check_torch_was_kept(row, toolchain);
  return wheels;
}

}  // namespace wheelhouse
