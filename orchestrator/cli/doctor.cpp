#include <map>

#include "audit/findings.hpp"
#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "doctor/diagnosis.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string describe_torch(const InstalledTorch* torch) {
  if (torch == nullptr) {
    return "not installed";
  }
  const std::string abi = torch->cxx11_abi.value_or(true) ? "C++11 ABI" : "pre-C++11 ABI";
  return fmt::format("{}, {}, {}", torch->version, torch->cuda.empty() ? "no CUDA" : "CUDA " + torch->cuda,
                     torch->cxx11_abi ? abi : "C++ ABI unknown");
}

void add_accelerator(Table& table, const Accelerator& accelerator) {
  table.push_back({"Accelerator", fmt::format("{}, {}", accelerator.vendor,
                                              count_of(accelerator.pci_devices, "PCI device"))});
  if (!accelerator.driver.empty()) {
    table.push_back(
        {"Driver",
         accelerator.driver + (accelerator.driver_cuda.empty() ? "" : ", CUDA " + accelerator.driver_cuda)});
  }
  std::map<std::string, int> counts;
  for (const Gpu& gpu : accelerator.gpus) {
    ++counts[fmt::format("{}, compute capability {}", gpu.name,
                         gpu.capability ? gpu.capability->text() : "unknown")];
  }
  for (const auto& [model, count] : counts) {
    table.push_back({"GPU", fmt::format("{} x {}", count, model)});
  }
}

void print_environment(const LocalEnvironment& here) {
  Table table{
      {"CPU", here.arch.text()},
      {"glibc", here.glibc.empty() ? "none" : here.glibc},
      {"Python", here.python ? fmt::format("{}, {}", here.python->version, here.python->program.string())
                             : "not on PATH"},
      {"torch", describe_torch(here.torch())}};
  for (const Accelerator& accelerator : here.accelerators) {
    add_accelerator(table, accelerator);
  }
  if (here.accelerators.empty()) {
    table.push_back({"Accelerator", "none found"});
  }
  if (!here.gpu_archs.empty() && here.nvidia() == nullptr) {
    table.push_back(
        {"Judged for", "compute capability " + join(collect(here.gpu_archs, &GpuArch::text), ", ")});
  }
  print_table(table);
}

void print_index(const IndexDiagnosis& index) {
  const TreeChoice& choice = index.choice;
  print_result(
      "\n{} {}{}", index.commands ? "Index:" : "Nothing fits. The nearest is",
      without_credentials(choice.url),
      choice.stack ? fmt::format(" (CUDA {}, torch {})", choice.stack->cuda, choice.stack->torch) : "");
  print_findings(index.findings);
  for (const PackageChoice& package : choice.packages) {
    print_result("{} {}", package.wheel ? package.wheel->name.text() : package.name,
                 shown_verdict(package.fits(), "fits", "does not fit"));
    print_findings(package.findings);
  }
  if (const auto& commands = index.commands) {
    print_result(
        "\nWith pip:\n\n{}\n\nWith uv:\n\n{}\n\nIn a uv project, add this to "
        "pyproject.toml:\n\n{}\nand run:\n\n{}",
        commands->pip, commands->uv_pip, commands->uv_config, commands->uv_add);
  }
}

void print_diagnosis(const Diagnosis& diagnosis) {
  print_environment(diagnosis.here);
  print_findings(diagnosis.findings);
  if (diagnosis.index) {
    print_index(*diagnosis.index);
  }
  for (const WheelDiagnosis& wheel : diagnosis.wheels) {
    const char* verdict = wheel.findings.empty() ? "will work here" : "should work here, but see below";
    const WheelName& name = wheel.needs.name;
    print_result("\n{} {}",
                 wheel.file.extension() == ".whl"
                     ? wheel.file.filename().string()
                     : printable(fmt::format("The installed {} {}", name.package(), name.version_text)),
                 shown_verdict(count_errors(wheel.findings) == 0, verdict, "will not work here"));
    print_findings(wheel.findings);
    if (const auto command = rebuild_command(wheel, diagnosis.here)) {
      print_result("\nIf it is the public package of that name, this builds one that fits:\n\n{}", *command);
    }
  }
}

Action declare_doctor(Options& options) {
  const auto& subjects =
      options.texts("subjects", "PACKAGE_OR_WHEEL",
                    "Wheel files or installed packages to judge; with --index, packages to find there");
  const auto& python =
      options.text("--python", "EXE", "The Python or environment to judge for (default: python3 on PATH)");
  const auto& index = options.text("--index", "URL_OR_DIR", "A site, or one of its simple/ trees");
  const auto& gpu_archs =
      options.text("--gpu-archs", "LIST", "Judge for these compute capabilities, not this machine's GPUs");
  const auto& smi_timeout =
      options.text("--smi-timeout", "SECONDS", "How long nvidia-smi and its like may take", "15");
  const auto& sysroot = options.text("--sysroot", "DIR", "The folder that holds sys/ and proc/", "/");
  const auto& as_json = options.flag("--json", "Print JSON");
  options.example("--index .wheelhouse/site demo",
                  "Find the wheel for this machine, and the command that installs it");
  options.example("demo --python .venv/bin/python", "Why does this installed package not load?");
  options.example("dist/*.whl --python .venv/bin/python", "Will these wheels work in that environment?");

  return [&](const GlobalOptions& /*global*/) {
    const uint64_t seconds = parse_unsigned(smi_timeout).value_or(0);
    if (seconds == 0 || seconds > 3600) {
      throw UsageError("--smi-timeout takes whole seconds from 1 to 3600, not '{}'", smi_timeout);
    }
    if (!fs::is_directory(sysroot)) {
      throw UsageError("--sysroot {} is not a folder", sysroot);
    }
    const EnvironmentOptions environment{python, check_option("--gpu-archs", gpu_archs, parse_gpu_list),
                                         sysroot, std::chrono::seconds(seconds)};
    const Diagnosis diagnosis = diagnose(environment, index, subjects);
    if (as_json) {
      print_json(format_diagnosis_json(diagnosis));
    } else {
      print_diagnosis(diagnosis);
      if (subjects.empty() && index.empty()) {
        note("no package was checked; name an installed one, or a wheel");
      }
    }
    return diagnosis.ok() ? 0 : 1;
  };
}

const Registration kDoctor(110, "doctor", declare_doctor,
                           "Say which wheel fits this machine, or why one does not load");

}  // namespace
}  // namespace wheelhouse
