#include <nlohmann/json.hpp>

#include "doctor/diagnosis.hpp"
#include "net/http_url.hpp"
#include "os/json_values.hpp"

namespace wheelhouse {
namespace {

using Json = nlohmann::ordered_json;

template <typename Items, typename Convert>
Json array_of(const Items& items, Convert convert) {
  Json array = Json::array();
  for (const auto& item : items) {
    array.push_back(convert(item));
  }
  return array;
}

Json problems_of(const FindingList& findings) {
  return array_of(findings, [](const Finding& finding) -> Json {
    return {{"code", finding.code},
            {"severity", finding.severity == Severity::error ? "error" : "warning"},
            {"message", finding.message},
            {"fix", text_or_null(finding.fix)}};
  });
}

Json accelerator_json(const Accelerator& accelerator) {
  return {{"vendor", accelerator.vendor},
          {"pci_devices", accelerator.pci_devices},
          {"usable", accelerator.fault.empty()},
          {"driver", text_or_null(accelerator.driver)},
          {"driver_cuda", text_or_null(accelerator.driver_cuda)},
          {"gpus", array_of(accelerator.gpus, [](const Gpu& gpu) -> Json {
             return {{"name", gpu.name},
                     {"compute_capability", text_or_null(gpu.capability ? gpu.capability->text() : "")}};
           })}};
}

Json machine_json(const LocalEnvironment& here, const FindingList& findings) {
  Json machine = {{"cpu", here.arch.text()},
                  {"glibc", text_or_null(here.glibc)},
                  {"python", nullptr},
                  {"torch", nullptr},
                  {"accelerators", array_of(here.accelerators, accelerator_json)},
                  {"gpu_archs", array_of(here.gpu_archs, [](const GpuArch& arch) { return arch.text(); })},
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
          {"packages", array_of(index.choice.packages, package_json)},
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
  const Json json = {{"ok", diagnosis.ok()},
                     {"machine", machine_json(diagnosis.here, diagnosis.findings)},
                     {"index", diagnosis.index ? index_json(*diagnosis.index) : Json()},
                     {"wheels", array_of(diagnosis.wheels, wheel_json)}};
  return json.dump(2, ' ', false, Json::error_handler_t::replace);
}

}  // namespace wheelhouse
