#include "plan/inputs.hpp"

#include <algorithm>
#include <array>

#include "os/text.hpp"

// Names and values here are hashed into stored fingerprints: changing one rebuilds every row of every user.
// So an input that is empty is left out, and a new one must be empty wherever it is not used.

namespace wheelhouse {
namespace {

/// In the order of SourceKind.
constexpr std::array kSourceInputs{"commit", "sdist", "source content"};

/// It stands for a source whose remote was not asked, and whose ref has changed.
constexpr const char* kRefInput = "ref";

bool is_source(const std::string& input) { return std::ranges::count(kSourceInputs, input) > 0; }

bool is_builders_file(const std::string& input) {
  return input.starts_with(kScriptInput) || input.starts_with(kFileInput);
}

bool is_hash(const std::string& input) {
  return is_builders_file(input) || input.starts_with(kPatchInput) || input.starts_with(kRequirementInput);
}

bool is_from_another_ref(const Row& row, const Record& record) {
  const std::string& ref = row.component.ref;
  const bool is_only_a_label = record.inputs.contains(source_input_name(SourceKind::folder)) &&
                               row.component.url.empty() && row.component.sdist.empty();
  return ref != record.ref && !is_only_a_label && !record.commit.starts_with(ref);
}

std::string shown(const std::string& input, const std::string& value) {
  if (is_source(input)) {
    return value.substr(0, 12);
  }
  return value.empty() ? "''" : replace_all(value, "\n", "\\n");
}

std::string describe_change(const std::string& input, const std::string* before, const std::string* after) {
  if (is_hash(input)) {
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
      {"arch", row.target.arch.text()},
      {"python", row.target.python.text()},
      {"path", settings.path},
      {"sources", join(row.component.sources, ", ")},
      {"builder", settings.builder},
      {"GPU list", format_gpu_list(settings.gpu_archs)},
      {"enforce_arch_list", settings.enforce_arch_list && !settings.gpu_archs.empty() ? "true" : ""},
      {"ptx_from", format_ptx_sources(settings.ptx_from)},
      {"manylinux", settings.manylinux},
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
  for (const std::string& name : row.component.build_requires) {
    inputs[kRequirementInput + name] = "";
  }
  return inputs;
}

const char* source_input_name(SourceKind kind) { return kSourceInputs.at(static_cast<size_t>(kind)); }

void ResolvedRow::complete(const Record* record) {
  if (record != nullptr && record->coverage != InputCoverage::settings) {
    for (const auto& [name, value] : record->inputs) {
      const auto own = inputs.find(name);
      const bool is_unknown =
          own == inputs.end() ? !has_files && is_builders_file(name) : own->second.empty();
      if (is_source(name) ? source.revision.empty() : is_hash(name) && is_unknown) {
        inputs[name] = value;
      }
    }
    if (source.revision.empty() && is_from_another_ref(row, *record)) {
      inputs[kRefInput] = row.component.ref;
    }
  }
  fingerprint = Fingerprint::of(inputs);
}

Inputs ResolvedRow::inputs_behind(const Record& record) const {
  Inputs before = record.inputs;
  for (const auto& [name, value] : inputs) {
    const auto whole = whole_scripts.find(name);
    const bool is_uncovered = name.starts_with(kScriptInput)
                                  ? record.coverage != InputCoverage::named_files
                                  : record.coverage == InputCoverage::settings &&
                                        (is_source(name) || name.starts_with(kPatchInput));
    if (is_uncovered &&
        (!before.contains(name) || (whole != whole_scripts.end() && whole->second == before[name]))) {
      before[name] = value;
    }
  }
  return before;
}

std::vector<std::string> ResolvedRow::changes_since(const Record& record) const {
  if (record.inputs == inputs) {
    return {};
  }
  Inputs before = inputs_behind(record);
  std::vector<std::string> changes;
  if (const auto mismatch = before.extract(kMismatchInput)) {
    changes.push_back(fmt::format("published by {}, but {}", record.built_by(), mismatch.mapped()));
  }
  if (inputs.contains(kRefInput)) {
    changes.push_back(fmt::format("ref {} -> {}", record.ref, row.component.ref));
    before[kRefInput] = row.component.ref;
  }
  std::ranges::move(describe_changes(before, inputs), std::back_inserter(changes));
  return changes;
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
