#include "launcher/ptx_comparison.hpp"

#include <algorithm>
#include <utility>

#include "audit/symbol_names.hpp"
#include "launcher/stable_paths.hpp"
#include "launcher/step_call.hpp"
#include "launcher/target_choice.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/elf_file.hpp"

namespace wheelhouse {
namespace {

using Sections = std::map<std::string, ElfSection>;

constexpr std::string_view kCodePrefix = ".text.";
/// A kernel's launch bounds, cluster shape and parameters.
constexpr std::string_view kAttributesPrefix = ".nv.info.";
/// Of every GPU from 7.0 on.
constexpr size_t kInstructionSize = 16;

/// Thrust and CUB put the list of front ends into names, and ptx_from shortens that list.
std::string without_list(std::string_view name, std::string_view arch_list) {
  const std::string mark = mark_of_list(arch_list);
  const size_t symbol = name.find("._Z") + 1;
  if (symbol == 0 || !contains(name, mark)) {
    return std::string(name);
  }
  return std::string(name.substr(0, symbol)) + replace_all(demangle(name.substr(symbol)), mark, "_SM");
}

/// The others hold names, notes and debugging tables, and may say which PTX they came from.
Sections loaded_sections(const ElfFile& cubin, std::string_view arch_list) {
  Sections sections;
  for (const auto& [name, section] : cubin.sections()) {
    if (name.starts_with(kCodePrefix) || name.starts_with(kAttributesPrefix) ||
        name.starts_with(".nv.constant") || name.starts_with(".nv.global") ||
        name.starts_with(".nv.shared")) {
      sections[without_list(name, arch_list)] = section;
    }
  }
  return sections;
}

std::string describe_difference(std::string_view name, const ElfSection* own, const ElfSection* shared) {
  const bool is_code = name.starts_with(kCodePrefix);
  std::string what = is_code ? demangle(name.substr(kCodePrefix.size())) : fmt::format("section {}", name);
  if (name.starts_with(kAttributesPrefix)) {
    what = "the attributes of " + demangle(name.substr(kAttributesPrefix.size()));
  }
  if (own == nullptr || shared == nullptr) {
    return fmt::format("{}: there only {} ptx_from", what, own == nullptr ? "with" : "without");
  }
  const size_t unit = is_code ? kInstructionSize : 1;
  const auto offset =
      static_cast<size_t>(std::ranges::mismatch(own->bytes, shared->bytes).in1 - own->bytes.begin());
  return fmt::format("{}: from offset {:#06x}; {} {} without ptx_from, {} with", what, offset / unit * unit,
                     own->size / unit, is_code ? "instructions" : "bytes", shared->size / unit);
}

PtxComparison compare_sections(const Sections& before, const Sections& after) {
  const auto in = [](const Sections& sections, const std::string& name) {
    return sections.contains(name) ? &sections.at(name) : nullptr;
  };
  Sections either = before;
  either.insert(after.begin(), after.end());
  PtxComparison comparison;
  std::vector<std::string> in_data;
  for (const auto& [name, section] : either) {
    const bool is_code = name.starts_with(kCodePrefix);
    comparison.kernels += is_code ? 1 : 0;
    if (!before.contains(name) || !after.contains(name) || section != after.at(name)) {
      (is_code ? comparison.differences : in_data)
          .push_back(describe_difference(name, in(before, name), in(after, name)));
    }
  }
  std::ranges::move(in_data, std::back_inserter(comparison.differences));
  return comparison;
}

PtxComparison compare_target(const NvccTarget& target, const std::optional<StepContext>& own,
                             const std::optional<StepContext>& shared) {
  const std::string name = nvcc_name(target.code);
  if (!own || !shared || !fs::exists(own->output_for(name)) || !fs::exists(shared->output_for(name))) {
    return {.differences = {"not compared, as the launcher does not know this nvcc, or one of its options"}};
  }
  const std::string before = read_file(own->output_for(name));
  const std::string after = read_file(shared->output_for(name));
  return compare_sections(loaded_sections(ElfFile(before), own->arch_list),
                          loaded_sections(ElfFile(after), shared->arch_list));
}

}  // namespace

std::vector<PtxComparison> PtxComparison::read(const Journal& journal) {
  std::vector<PtxComparison> all;
  for (const std::string& line : journal.lines(Journal::Topic::compared)) {
    const auto fields = split(line, '\t');
    all.push_back({fields.at(0),
                   fields.at(1),
                   parse_unsigned(fields.at(2)).value_or(0),
                   {fields.begin() + 3, fields.end()}});
  }
  std::ranges::stable_sort(all, {}, &PtxComparison::file);
  return all;
}

void compare_machine_code(const CompileCommand& command, const StepwiseNvcc& nvcc,
                          const LaunchSettings& settings) {
  NvccCall call = changeable_call(command).value_or(NvccCall());
  const NvccTargets own = std::exchange(call.targets, with_shared_ptx(call.targets, settings.ptx_from));
  if (call.targets == own) {
    return;
  }
  // The whole call, as the source may read __CUDA_ARCH_LIST__. Where it does not, the front end is a hit.
  CompileCommand with_key = command;
  with_key.arguments = call.arguments();
  const StepwiseNvcc second(with_key, settings);
  const CapturedOutput output = capture_output(second.process());
  for (const NvccTarget& target : call.targets) {
    if (!own.contains(target)) {
      const PtxComparison comparison =
          output.exit.succeeded()
              ? compare_target(target, nvcc.context(), second.context())
              : PtxComparison{.differences = {fmt::format("does not compile with ptx_from: {}",
                                                          split_once(output.err, "\n").first)}};
      Journal(settings.folder())
          .add(Journal::Topic::compared, fmt::format("{}\t{}\t{}\t{}", source_name(command.source, settings),
                                                     format_ptx_sources({{target.code.arch, target.source}}),
                                                     comparison.kernels, join(comparison.differences, "\t")));
    }
  }
}

}  // namespace wheelhouse
