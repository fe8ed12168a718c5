#include <nlohmann/json.hpp>

#include "doctor/diagnosis.hpp"
#include "net/http_url.hpp"
#include "os/json_values.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

Json problems_of(const ProblemList& findings) {
  return collect(findings, [](const Problem& finding) {
    Json json = problem_json(finding);
    json["fix"] = text_or_null(finding.fix);
    json["page"] = page_of_code(finding.code);
    return json;
  });
}

Json accelerator_json(const Accelerator& accelerator) {
  return {{"vendor", accelerator.vendor},
          {"pci_devices", accelerator.pci_devices},
          {"usable", accelerator.fault.empty()},
          {"driver", text_or_null(accelerator.driver)},
          {"driver_cuda", text_or_null(accelerator.driver_cuda)},
          {"gpus", collect(accelerator.gpus, [](const Gpu& gpu) -> Json {
             return {{"name", gpu.name},
                     {"compute_capability", text_or_null(gpu.capability ? gpu.capability->text() : "")}};
           })}};
}

Json machine_json(const LocalEnvironment& here, const ProblemList& findings) {
  Json machine = {{"cpu", here.arch.text()},
                  {"glibc", text_or_null(here.glibc)},
                  {"python", nullptr},
                  {"torch", nullptr},
                  {"accelerators", collect(here.accelerators, accelerator_json)},
                  {"gpu_archs", collect(here.gpu_archs, &GpuArch::text)},
                  {"problems", problems_of(findings)}};
  if (here.python) {
    machine["python"] = {{"program", here.python->program.string()}, {"version", here.python->version}};
  }
  if (const InstalledTorch* torch = here.torch()) {
    machine["torch"] = {{"version", torch->version},
                        {"cuda", text_or_null(torch->cuda)},
                        {"cxx11_abi", torch->cxx11_abi ? Json(*torch->cxx11_abi) : Json()}};
  }
  return machine;
}

Json package_json(const PackageChoice& package) {
  return {{"name", package.name},
          {"ok", package.fits()},
          {"file", text_or_null(package.wheel ? package.wheel->name.text() : "")},
          {"problems", problems_of(package.findings)}};
}

Json index_json(const IndexDiagnosis& index) {
  const InstallCommands commands = index.commands.value_or(InstallCommands());
  return {{"ok", index.choice.ok},
          {"url", without_credentials(index.choice.url)},
          {"stack", text_or_null(index.choice.stack ? index.choice.stack->path() : "")},
          {"packages", collect(index.choice.packages, package_json)},
          {"problems", problems_of(index.findings)},
          {"pip", text_or_null(commands.pip)},
          {"uv_pip", text_or_null(commands.uv_pip)},
          {"uv_config", text_or_null(commands.uv_config)},
          {"uv_add", text_or_null(commands.uv_add)}};
}

Json wheel_json(const WheelDiagnosis& wheel) {
  return {{"file", wheel.file.string()},
          {"ok", count_errors(wheel.findings) == 0},
          {"problems", problems_of(wheel.findings)}};
}

}  // namespace

std::string format_diagnosis_json(const Diagnosis& diagnosis) {
  return indented_json({{"ok", diagnosis.ok()},
                        {"machine", machine_json(diagnosis.here, diagnosis.findings)},
                        {"index", diagnosis.index ? index_json(*diagnosis.index) : Json()},
                        {"wheels", collect(diagnosis.wheels, wheel_json)}});
}

}  // namespace wheelhouse
