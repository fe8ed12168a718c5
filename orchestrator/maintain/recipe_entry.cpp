#include "maintain/new_entry.hpp"

#include <algorithm>

#include "maintain/yaml_writer.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kGpuList = "torch_cuda_arch_list";
constexpr const char* kFromRecipe = "the recipe";

void remove_key(YamlNode& map, std::string_view key) {
  std::erase_if(map.children, [&](const YamlNode& value) { return value.key == key; });
}

/// A recipe's pairs were compared as they are, so one that loses a GPU is dropped, and never re-made.
void keep_listed_pairs(YamlNode& ptx_from, const std::string& gpu_list) {
  const GpuList gpus = parse_gpu_list(gpu_list);
  const auto is_listed = [&](const std::string& gpu) {
    return std::ranges::count(gpus, parse_gpu_arch(gpu), &GpuRequest::arch) > 0;
  };
  std::erase_if(ptx_from.children,
                [&](const YamlNode& pair) { return !is_listed(pair.key) || !is_listed(pair.text); });
}

/// For the entry, or for one of its `arch_overrides`.
void fit_gpus(YamlNode& settings, const std::string& asked, const std::vector<Target>& matrix) {
  YamlNode* list = find_by(settings.children, kGpuList, &YamlNode::key);
  if (list == nullptr) {
    return;
  }
  list->text = asked.empty() ? without_unknown_gpus(list->text, matrix) : asked;
  if (YamlNode* pairs = find_by(settings.children, "ptx_from", &YamlNode::key)) {
    keep_listed_pairs(*pairs, list->text);
  }
}

void fit_overrides(YamlNode& by_arch, const std::string& asked, const std::vector<Target>& matrix) {
  for (YamlNode& settings : by_arch.children) {
    fit_gpus(settings, "", matrix);
    if (!asked.empty()) {
      remove_key(settings, kGpuList);
      remove_key(settings, "ptx_from");
    }
  }
  std::erase_if(by_arch.children, [&](const YamlNode& settings) {
    return settings.children.empty() || std::ranges::count(matrix, CpuArch(settings.key), &Target::arch) == 0;
  });
}

void apply(const EntryOverrides& overrides, NewEntry& entry) {
  if (!overrides.wheel_packages.empty()) {
    entry.choose(yaml_list("wheel_packages", overrides.wheel_packages), kAsked);
  }
  for (const auto& [key, value] : {std::pair("requires_torch", overrides.requires_torch),
                                   {"requires_cuda", overrides.requires_cuda},
                                   {"portable", overrides.portable}}) {
    if (value) {
      entry.choose(yaml_boolean(key, *value), kAsked);
    }
  }
  if (!overrides.gpu_list.empty()) {
    entry.choose(yaml_scalar(kGpuList, overrides.gpu_list), kAsked);
    if (entry.node.find("enforce_arch_list") == nullptr &&
        text_in(entry.node, "verify_wheel_archs") != "false") {
      entry.choose(yaml_boolean("enforce_arch_list", true), "it picks its own targets otherwise");
    }
  }
}

}  // namespace

fs::path patch_path(const Recipe& recipe, const std::string& patch) {
  return fs::path("patches") / recipe.name / patch;
}

NewEntry entry_from_recipe(const Config& config, const Row& draft, const Recipe& recipe,
                           const EntryOverrides& overrides) {
  const std::vector<Target>& matrix = config.build_matrix;
  YamlNode given = recipe.entry;
  fit_gpus(given, overrides.gpu_list, matrix);
  if (draft.component.ref != recipe.version()) {
    // Nothing has compared that version's machine code.
    remove_key(given, "ptx_from");
  }

  NewEntry entry(draft);
  for (YamlNode& value : given.children) {
    if (value.key == "arch_overrides") {
      fit_overrides(value, overrides.gpu_list, matrix);
    } else if (value.key == "patches") {
      for (YamlNode& patch : value.children) {
        patch = yaml_scalar("", patch_path(recipe, patch.text));
      }
    }
    const bool is_emptied = value.kind == YamlNode::Kind::map && value.children.empty();
    if (entry.node.find(value.key) == nullptr && !is_emptied) {
      const bool is_shortened = value.key == kGpuList && text_in(recipe.entry, kGpuList) != value.text;
      entry.choose(value, is_shortened ? "those of the recipe that the matrix's CUDA knows" : kFromRecipe);
    }
  }
  apply(overrides, entry);
  const SameWheel same = recipe.fits_every_python ? SameWheel::every_python : SameWheel::none;
  entry.choose_rows(matrix, recipe.requires_python,
                    text_in(entry.node, "portable") == "true" ? SameWheel::every_row : same);
  return entry;
}

}  // namespace wheelhouse
