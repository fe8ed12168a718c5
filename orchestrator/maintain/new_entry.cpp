#include "maintain/new_entry.hpp"

#include <algorithm>

#include "maintain/project_metadata.hpp"
#include "maintain/yaml_writer.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

const char* first_cuda_for(const GpuArch& gpu) {
  if (gpu.major == 11) {
    return "13.0";
  }
  if (gpu.suffix == 'f' || (gpu.major == 10 && gpu.minor == 3) || (gpu.major == 12 && gpu.minor == 1)) {
    return "12.9";
  }
  return gpu.major >= 10 ? "12.8" : "0";
}

}  // namespace

NewEntry::NewEntry(const Row& draft) : node(yaml_map(draft.component.name, {})) {
  for (const auto& [key, value] : {std::pair("url", draft.component.url),
                                   {"sdist", draft.component.sdist},
                                   {"path", draft.settings.path},
                                   {"ref", draft.component.ref},
                                   {"builder", draft.settings.builder}}) {
    if (!value.empty()) {
      node.children.push_back(yaml_scalar(key, value));
    }
  }
}

void NewEntry::explain(YamlNode value, const std::string& reason) {
  const std::string key = std::exchange(value.key, "");
  const auto place = std::ranges::find(choices, key, [](const auto& each) { return each.front(); });
  std::vector<std::string>& choice = place == choices.end() ? choices.emplace_back() : *place;
  choice = {key, YamlWriter().on_one_line(value), reason};
}

void NewEntry::choose(const YamlNode& value, const std::string& reason) {
  explain(value, reason);
  const auto place = std::ranges::find(node.children, value.key, &YamlNode::key);
  (place == node.children.end() ? node.children.emplace_back() : *place) = value;
}

void NewEntry::choose_rows(const std::vector<Target>& matrix, const std::string& requires_python,
                           SameWheel same) {
  std::vector<Target> kept = matrix;
  std::erase_if(kept, [&](const Target& target) { return !admits_python(requires_python, target.python); });
  if (kept.empty()) {
    throw Error(
        "the project requires Python {}, and build_matrix has only {}; first run `wheelhouse add "
        "--python VERSION`, or take another ref",
        requires_python, join(values_of(matrix, MatrixAxis::python), ", "));
  }
  const std::string reason =
      same == SameWheel::none ? "it requires Python " + requires_python : "one wheel serves all";
  const auto narrow = [&](const char* key, MatrixAxis axis) {
    if (const auto values = values_of(kept, axis); values.size() < values_of(matrix, axis).size()) {
      choose(yaml_list(key, values), reason);
    }
  };
  if (same == SameWheel::every_row) {
    kept.resize(1);
    narrow("arches", MatrixAxis::arch);
  } else if (same == SameWheel::every_python) {
    kept = {kept.back()};
  }
  narrow("python_versions", MatrixAxis::python);
}

std::string without_unknown_gpus(const std::string& gpu_list, const std::vector<Target>& matrix) {
  GpuList gpus = parse_gpu_list(gpu_list);
  const size_t dropped = std::erase_if(gpus, [&](const GpuRequest& gpu) {
    return std::ranges::any_of(
        matrix, [&](const Target& target) { return is_newer(first_cuda_for(gpu.arch), target.cuda); });
  });
  return dropped == 0 ? gpu_list : format_gpu_list(gpus);
}

}  // namespace wheelhouse
