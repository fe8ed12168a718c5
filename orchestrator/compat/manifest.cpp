#include "compat/outputs.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "matrix/python_json.hpp"
#include "os/quoting.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

using OrderedJson = nlohmann::ordered_json;

OrderedJson sorted(std::vector<std::string> texts) {
  std::ranges::sort(texts);
  return texts;
}

OrderedJson build_json(const Row& row, const BuildInputs& inputs) {
  const Settings& settings = row.settings;
  OrderedJson files = OrderedJson::array();
  for (const auto& [path, sha256] : inputs.sha256_by_path) {
    files.push_back({{"path", path}, {"sha256", sha256}});
  }
  OrderedJson environment = OrderedJson::object();
  for (const EnvironmentEntry& entry : settings.extra_env) {
    environment[entry.name] = entry.value;
  }
  const std::vector<std::string> gpu_archs =
      collect(settings.gpu_archs, [](const GpuRequest& request) { return request.arch.text(); });
  return {
      {"arch", row.target.arch.text()},
      {"builder", settings.builder},
      {"build_inputs", files},
      {"command", "bash " + inputs.script},
      {"cuda", row.target.cuda},
      {"cuda_archs", sorted(gpu_archs)},
      {"cxx11_abi", row.target.cxx11_abi_text()},
      {"extra_env", environment},
      {"max_jobs", settings.max_jobs_text()},
      {"python", row.target.python.text()},
      {"requires_cudnn", settings.requires_cudnn},
      {"runs_on", settings.runs_on_is_list ? sorted(settings.runs_on) : OrderedJson(settings.runs_on.at(0))},
      {"torch", row.target.torch},
      {"torch_audio", row.target.torch_audio},
      {"torch_cuda_arch_list", settings.torch_cuda_arch_list},
      {"torch_vision", row.target.torch_vision},
      {"wheel_packages", settings.wheel_packages},
  };
}

/// The keys that say which release this is.
OrderedJson identity_json(TagScheme scheme, const Release& release) {
  const Row& row = release.rows.front();
  OrderedJson identity = {{"component", row.component.name}, {"python", row.target.python.text()}};
  if (scheme == TagScheme::stack) {
    identity["torch"] = row.target.torch;
    identity["cuda"] = row.target.cuda;
  }
  return identity;
}

OrderedJson manifest_json(const Config& config, const Release& release) {
  const TagScheme scheme = config.release_tags;
  OrderedJson manifest = {{"schema", scheme == TagScheme::stack ? 3 : 2}};
  manifest.update(identity_json(scheme, release));
  for (const Row& row : release.rows) {
    manifest["builds"].push_back(build_json(row, read_build_inputs(config, row.settings)));
  }
  return manifest;
}

std::string indented_with_sorted_keys(const OrderedJson& value) {
  return nlohmann::json(value).dump(2, ' ', true);
}

/// A line for people, then the manifest in an HTML comment.
std::string notes_with(const OrderedJson& manifest, TagScheme scheme, const Release& release) {
  const Row& row = release.rows.front();
  const std::string stack = scheme == TagScheme::stack
                                ? fmt::format(", torch {} and CUDA {}", row.target.torch, row.target.cuda)
                                : "";
  // Either arrow can stand only inside a JSON string, and would end the comment there.
  return fmt::format("Wheels of {} for Python {}{}, built from {}.\n\n<!-- wheelhouse-build-config\n{}\n-->",
                     row.component.name, row.target.python, stack, markdown_code(row.component.ref),
                     replace_all(replace_all(indented_with_sorted_keys(manifest), "-->", "--\\u003e"), "--!>",
                                 "--!\\u003e"));
}

}  // namespace

std::string release_records(const Config& config, const std::vector<Release>& releases) {
  const TagScheme scheme = config.release_tags;
  OrderedJson records = OrderedJson::array();
  for (const Release& release : releases) {
    const OrderedJson manifest = manifest_json(config, release);
    OrderedJson record = identity_json(scheme, release);
    record["ref"] = release.rows.front().component.ref;
    record["tag"] = release.tag();
    record["title"] = release.title();
    record["notes"] = notes_with(manifest, scheme, release);
    record["manifest"] = manifest;
    record["manifest_asset"] = kManifestAsset;
    records.push_back(std::move(record));
  }
  return python_json(records);
}

}  // namespace wheelhouse
