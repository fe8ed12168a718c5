#include "plan/fingerprint.hpp"

#include <algorithm>
#include <array>

#include "os/sha256.hpp"
#include "os/text.hpp"

// Names and values here are hashed into stored fingerprints: changing one rebuilds every row of every user.
// So an input that is empty is left out, and a new one must be empty wherever it is not used.

namespace wheelhouse {
namespace {

/// In the order of SourceKind.
constexpr std::array kSourceInputs{"commit", "sdist", "source content"};

bool names_a_file(const std::string& input) {
  return input.starts_with("script ") || input.starts_with("patch ");
}

std::string shown(const std::string& input, const std::string& value) {
  if (std::ranges::count(kSourceInputs, input) > 0) {
    return value.substr(0, 12);
  }
  return value.empty() ? "''" : replace_all(value, "\n", "\\n");
}

std::string describe_change(const std::string& input, const std::string* before, const std::string* after) {
  if (input == kDoubtInput && before != nullptr) {
    return "published by verl-wheelhouse, but " + *before;
  }
  if (names_a_file(input)) {
    const char* fate = after == nullptr ? " removed" : " changed";
    return input + (before == nullptr ? " added" : fate);
  }
  return fmt::format("{} {} -> {}", input, before == nullptr ? "none" : shown(input, *before),
                     after == nullptr ? "none" : shown(input, *after));
}

}  // namespace

Inputs inputs_of(const Row& row) {
  const Settings& settings = row.settings;
  Inputs inputs{
      {"arch", row.target.arch},
      {"python", row.target.python},
      {"path", settings.path},
      {"sources", join(row.component.sources, ", ")},
      {"builder", settings.builder},
      {"GPU list", format_gpu_list(settings.gpu_archs)},
      {"enforce_arch_list", settings.enforce_arch_list && !settings.gpu_archs.empty() ? "true" : ""},
      {"ptx_from", format_ptx_sources(settings.ptx_from)},
      {"order of patches", settings.patches.size() > 1 ? join(settings.patches, ", ") : ""}};
  if (row.component.requires_cuda) {
    inputs["cuda"] = row.target.cuda;
    inputs["CUDA libraries"] = settings.requires_cuda_libraries ? "required" : "";
    inputs["cudnn"] = settings.requires_cudnn ? "required" : "";
  }
  if (row.component.requires_torch) {
    inputs["torch"] = row.target.torch;
    inputs["torch_vision"] = row.target.torch_vision;
    inputs["torch_audio"] = row.target.torch_audio;
    inputs["cxx11_abi"] = row.target.cxx11_abi ? "TRUE" : "FALSE";
  }
  std::erase_if(inputs, [](const auto& input) { return input.second.empty(); });
  // A builder can tell an empty variable from an unset one.
  for (const EnvironmentEntry& entry : settings.extra_env) {
    inputs["extra_env " + entry.name] = entry.value;
  }
  return inputs;
}

void add_source_input(Inputs& inputs, const Source& source) {
  inputs[kSourceInputs.at(static_cast<size_t>(source.kind))] = source.revision;
}

void add_file_input(Inputs& inputs, std::string_view role, const fs::path& path, std::string sha256) {
  inputs[fmt::format("{} {}", role, path.lexically_normal().string())] = std::move(sha256);
}

Inputs without_source(Inputs inputs) {
  for (const char* name : kSourceInputs) {
    inputs.erase(name);
  }
  return inputs;
}

bool has_source_of_kind(const Inputs& inputs, SourceKind kind) {
  return inputs.contains(kSourceInputs.at(static_cast<size_t>(kind)));
}

std::string fingerprint_of(const Inputs& inputs) {
  Sha256 digest;
  for (const auto& [name, value] : inputs) {
    digest.update(fmt::format("{}:{}{}:{}", name.size(), name, value.size(), value));
  }
  return digest.hex();
}

std::vector<std::string> describe_changes(const Inputs& before, const Inputs& after) {
  const auto value_in = [](const Inputs& inputs, const std::string& name) {
    const auto found = inputs.find(name);
    return found == inputs.end() ? nullptr : &found->second;
  };
  Inputs either = before;
  either.insert(after.begin(), after.end());
  std::vector<std::string> changes;
  for (const auto& [name, unused] : either) {
    const std::string* old_value = value_in(before, name);
    const std::string* new_value = value_in(after, name);
    if (old_value == nullptr || new_value == nullptr || *old_value != *new_value) {
      changes.push_back(describe_change(name, old_value, new_value));
    }
  }
  return changes;
}

}  // namespace wheelhouse
