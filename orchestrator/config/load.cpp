#include "config/load.hpp"

#include <algorithm>

#include "config/fields.hpp"
#include "config/readers.hpp"
#include "config/values.hpp"
#include "os/files.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kLargestFile = size_t{1} << 20;
constexpr size_t kMostTargets = 1000;
constexpr size_t kMostRows = 20'000;
constexpr size_t kLargestRows = size_t{128} << 20;

/// About what a copy of its values takes.
size_t weight_of(const YamlNode& node) {
  size_t weight = sizeof(std::string) + node.key.size() + node.text.size();
  for (const YamlNode& child : node.children) {
    weight += weight_of(child);
  }
  return weight;
}

Target read_target(const YamlNode& node, Problems& problems) {
  const Fields fields(node, target_keys(), "this build_matrix entry", problems);
  Target target;
  if (fields.was_attempted("arch")) {
    target.arch = {};
  }
  fields.read("arch", target.arch, values::arch);
  fields.read("cuda", target.cuda, values::cuda_version);
  fields.read("python", target.python, values::python_version);
  fields.read("torch", target.torch, values::torch_version);
  fields.read("torch_vision", target.torch_vision, values::version_or_empty);
  fields.read("torch_audio", target.torch_audio, values::version_or_empty);
  fields.read("cxx11_abi", target.cxx11_abi, values::boolean);
  return target;
}

std::vector<Target> read_matrix(const Fields& top) {
  const YamlNode* list = top.find("build_matrix");
  if (list == nullptr) {
    return {};
  }
  if (list->children.empty() || list->children.size() > kMostTargets) {
    top.problems().add(list->key_position, "build_matrix has {} entries; it needs from 1 to {}",
                       list->children.size(), kMostTargets);
    return {};
  }
  return collect(list->children, [&](const YamlNode& node) { return read_target(node, top.problems()); });
}

std::vector<ComponentEntry> read_components(const Fields& top, const std::vector<Target>& matrix) {
  std::vector<ComponentEntry> components;
  size_t rows = 0;
  size_t weight = 0;
  for (const YamlNode* node : top.items("components")) {
    components.push_back(read_component(*node, matrix, top.problems()));
    rows += components.back().targets.size();
    if (rows > kMostRows) {
      top.problems().add(node->key_position, "by here the file makes more than {} rows; split it", kMostRows);
      break;
    }
    // Each row has its own copy of the component and of its matrix entry.
    const size_t own_weight = weight_of(*node);
    for (const size_t index : components.back().targets) {
      weight += own_weight + weight_of(top.find("build_matrix")->children[index]);
    }
    if (weight > kLargestRows) {
      top.problems().add(node->key_position,
                         "by here the settings of all rows together take more than {} MiB; split the file",
                         kLargestRows >> 20);
      // Checking them for clashes would take that much.
      components.pop_back();
      break;
    }
  }
  std::ranges::sort(components, {},
                    [](const auto& entry) -> const std::string& { return entry.component.name; });
  return components;
}

void apply_manylinux(const Fields& top, std::vector<ComponentEntry>& components) {
  std::string shared;
  top.read("manylinux", shared, values::manylinux);
  for (ComponentEntry& entry : components) {
    for (auto& [arch, settings] : entry.settings_by_arch) {
      if (entry.component.portable) {
        settings.manylinux.clear();
      } else if (settings.inherits_manylinux) {
        settings.manylinux = shared;
      }
    }
  }
}

/// Returns `default_world`.
std::optional<Stack> read_index_settings(const Fields& top, Config& config) {
  const YamlNode* index = top.find("index");
  if (index == nullptr) {
    return std::nullopt;
  }
  const Fields fields(*index, index_keys(), "index", top.problems());
  fields.read("url", config.site_url, values::site_url);
  const YamlNode* node = fields.find("default_world");
  if (node == nullptr) {
    return std::nullopt;
  }
  const Fields world(*node, default_world_keys(), "index.default_world", top.problems());
  Target wanted;
  world.read("cuda", wanted.cuda, values::cuda_version);
  world.read("torch", wanted.torch, values::torch_version);
  if (wanted.cuda.empty() || wanted.torch.empty()) {
    return std::nullopt;
  }
  std::set<std::string> stacks;
  for (const Target& target : config.build_matrix) {
    stacks.insert(target.stack().path());
  }
  if (!stacks.empty() && !stacks.contains(wanted.stack().path())) {
    top.problems().add(node->key_position, "no entry of build_matrix is for {}; {}", wanted.stack().path(),
                       advice_for("", {stacks.begin(), stacks.end()}));
  }
  return wanted.stack();
}

}  // namespace

Config parse_config(std::string_view bytes, const fs::path& file, const FurtherCheck& further_check) {
  Config config;
  // Only the folder is resolved: a versions.yaml that is a link belongs to the repository that holds the
  // link.
  config.root = fs::weakly_canonical(fs::absolute(file).parent_path());
  config.file = config.root / file.filename();
  Problems problems;
  config.document = std::make_shared<const YamlDocument>(parse_yaml(bytes, config.file, problems));
  if (config.document->root.kind == YamlNode::Kind::null) {
    throw Error("{}:1:1: the file is empty; it needs build_matrix and components", display_path(config.file));
  }

  const Fields top(config.document->root, top_level_keys(), "the file", problems);
  top.read("release_tags", config.release_tags, values::tag_scheme);
  top.read("torch_index", config.torch_index, values::torch_index);
  config.github = read_github_settings(top);
  config.slurm = read_slurm_settings(top);
  config.build_matrix = read_matrix(top);
  config.components = read_components(top, config.build_matrix);
  apply_manylinux(top, config.components);
  const std::optional<Stack> default_world = read_index_settings(top, config);
  find_clashes(config, problems);
  check_build_requires(config, problems);
  if (further_check) {
    further_check(config, problems);
  }
  problems.throw_if_any(config.file, config.document->text);
  config.default_stack = default_world.value_or(config.build_matrix.front().stack());
  return config;
}

Config load_config(const fs::path& file, const FurtherCheck& further_check) {
  if (std::error_code unreadable; fs::is_directory(file, unreadable)) {
    throw Error("{} is a folder; name the file, such as {}", display_path(file),
                display_path(file / "versions.yaml"));
  }
  std::string bytes;
  stream_file(file, [&](std::string_view piece) {
    bytes += piece;
    if (bytes.size() > kLargestFile) {
      throw Error("{} is larger than {} MiB, far more than a versions.yaml needs; is it the right file?",
                  display_path(file), kLargestFile >> 20);
    }
  });
  return parse_config(bytes, file, further_check);
}

}  // namespace wheelhouse
