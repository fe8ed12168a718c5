#include "config/readers.hpp"

#include <algorithm>

#include "config/values.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

using Kind = YamlNode::Kind;

void read_runner(const Fields& fields, const CpuArch& arch, Settings& settings) {
  const YamlNode* node = fields.find("runs_on");
  if (node == nullptr) {
    settings.runs_on = {arch == CpuArch::aarch64() ? "ubuntu-24.04-arm" : "ubuntu-24.04"};
    return;
  }
  settings.runs_on_is_list = node->kind == Kind::list;
  fields.read_list("runs_on", settings.runs_on, values::runner_label);
  if (fields.items("runs_on").empty()) {
    fields.problems().add(node->position, "runs_on: the list is empty; name a runner, or remove the key");
  }
}

void read_packages(const Fields& fields, Settings& settings) {
  std::set<std::string> names;
  for (const YamlNode* item : fields.items("wheel_packages")) {
    fields.with_text(
        item, [&](const auto& text) { names.insert(normalize_package_name(values::package_name(text))); });
  }
  settings.wheel_packages.assign(names.begin(), names.end());
}

void read_gpu_list(const Fields& fields, Settings& settings) {
  std::vector<std::string> parts;
  fields.read_list("torch_cuda_arch_list", parts, [](const std::string& text) {
    parse_gpu_list(text);
    return text;
  });
  settings.torch_cuda_arch_list = join(parts, ";");
  settings.gpu_archs = parse_gpu_list(settings.torch_cuda_arch_list);
}

void read_timeouts(const Fields& fields, Settings& settings) {
  fields.read("job_timeout_minutes", settings.job_timeout_minutes, values::count);
  fields.with_text(fields.find("build_timeout"), [&](const std::string& text) {
    settings.build_timeout = values::duration(text);
    settings.build_timeout_text = text;
  });
}

void read_environment(const Fields& fields, Settings& settings) {
  for (const YamlNode* value : fields.items("extra_env")) {
    fields.with_text(value, [&](const std::string& /*trimmed*/) {
      if (value->kind == Kind::list || value->kind == Kind::map) {
        throw Error("a variable holds one value; put it in quotes");
      }
      settings.extra_env.push_back(values::environment_entry(value->key, value->text, value->plain));
    });
  }
}

}  // namespace

Settings read_settings(const Fields& fields, const CpuArch& arch) {
  Settings settings;
  fields.read("path", settings.path, values::inner_path);
  fields.read("builder", settings.builder, values::builder_name);
  fields.read("verify_wheel_archs", settings.verify_wheel_archs, values::boolean);
  fields.read("enforce_arch_list", settings.enforce_arch_list, values::boolean);
  fields.read("requires_cuda_libraries", settings.requires_cuda_libraries, values::boolean);
  fields.read("requires_cudnn", settings.requires_cudnn, values::boolean);
  fields.read("max_jobs", settings.max_jobs, values::count_or_auto);
  fields.read("shards", settings.shards, values::count);
  fields.read("max_glibc", settings.max_glibc, values::glibc_version);
  fields.read("manylinux", settings.manylinux, values::manylinux);
  settings.inherits_manylinux = fields.find("manylinux") == nullptr;
  fields.read_list("patches", settings.patches, values::inner_path);
  fields.read_list("inputs", settings.inputs, values::inner_path);
  fields.read_list("exempt_libraries", settings.exempt_libraries, values::line);
  fields.read_list("imports", settings.imports, values::module_name);
  settings.imports_from_wheels = fields.find("imports") == nullptr;
  settings.ptx_from = read_ptx_sources(fields);
  read_runner(fields, arch, settings);
  read_packages(fields, settings);
  read_gpu_list(fields, settings);
  read_timeouts(fields, settings);
  read_environment(fields, settings);
  return settings;
}

void check_settings_fit(const Fields& fields, const Settings& settings, const CpuArch& arch) {
  check_ptx_sources_are_listed(fields, settings, arch);
  const auto is_self_hosted = [](const std::string& label) { return to_lower(label) == "self-hosted"; };
  if (arch != CpuArch::x86_64() && std::ranges::any_of(settings.runs_on, is_self_hosted)) {
    fields.problems().add(fields.find("runs_on")->position,
                          "a self-hosted runner may build only x86_64 rows, and this is the {0} row's; set "
                          "arch_overrides.{0}.runs_on to a hosted runner, or add `arches: [x86_64]`",
                          arch);
  }
  const YamlNode* timeout = fields.find("build_timeout");
  if (timeout != nullptr && trim(timeout->text) == settings.build_timeout_text &&
      settings.build_timeout >= std::chrono::minutes(settings.job_timeout_minutes)) {
    fields.problems().add(
        timeout->position,
        "build_timeout: {} does not fit in the job's {} minutes, so the job would be killed "
        "before it could save its progress; shorten it, or raise job_timeout_minutes",
        settings.build_timeout_text, settings.job_timeout_minutes);
  }
}

}  // namespace wheelhouse
