#include "launcher/ptx_comparison.hpp"

#include <algorithm>
#include <tuple>

#include "audit/symbol_names.hpp"
#include "launcher/stable_paths.hpp"
#include "launcher/target_choice.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/elf_file.hpp"

namespace wheelhouse {
namespace {

using Sections = std::map<std::string_view, ElfSection>;

constexpr std::string_view kCodePrefix = ".text.";
/// Of every GPU from 7.0 on.
constexpr size_t kInstructionSize = 16;

/// The others hold names, notes and debugging tables, and may say which PTX they came from.
Sections loaded_sections(const ElfFile& cubin) {
  Sections sections = cubin.sections();
  std::erase_if(sections, [](const auto& section) {
    const std::string_view name = section.first;
    return !(name.starts_with(kCodePrefix) || name.starts_with(".nv.constant") ||
             name.starts_with(".nv.global") || name.starts_with(".nv.shared"));
  });
  return sections;
}

std::string describe_difference(std::string_view name, const ElfSection* own, const ElfSection* shared) {
  const bool is_code = name.starts_with(kCodePrefix);
  const std::string what =
      is_code ? demangle(name.substr(kCodePrefix.size())) : fmt::format("section {}", name);
  if (own == nullptr || shared == nullptr) {
    return fmt::format("{}: there only {} ptx_from", what, own == nullptr ? "with" : "without");
  }
  const size_t unit = is_code ? kInstructionSize : 1;
  const auto offset =
      static_cast<size_t>(std::ranges::mismatch(own->bytes, shared->bytes).in1 - own->bytes.begin());
  return fmt::format("{}: from offset {:#06x}; {} {} without ptx_from, {} with", what, offset / unit * unit,
                     own->size / unit, is_code ? "instructions" : "bytes", shared->size / unit);
}

PtxComparison compare_target(const NvccTarget& target, const std::optional<StepContext>& context) {
  const std::string machine_code = nvcc_name(target.code);
  const std::string ptx = nvcc_name({GpuCodeKind::ptx, target.source});
  if (!context || !fs::exists(context->output_for(machine_code)) || !fs::exists(context->output_for(ptx))) {
    return {.differences = {"not compared, as the launcher does not know this nvcc, or one of its options"}};
  }
  const fs::path shared = context->folder / "shared.cubin";
  std::vector<std::string> ptxas = split(read_file(context->options_for(machine_code)), '\n');
  ptxas.insert(ptxas.end(), {context->output_for(ptx), "-o", shared});
  if (const CapturedOutput output = capture_output({ptxas}); !output.exit.succeeded()) {
    return {.differences = {fmt::format("cannot be assembled: {}", split_once(output.err, "\n").first)}};
  }
  return compare_cubins(read_file(context->output_for(machine_code)), read_file(shared));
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

PtxComparison compare_cubins(std::string_view own, std::string_view shared) {
  const Sections before = loaded_sections(ElfFile(own));
  const Sections after = loaded_sections(ElfFile(shared));
  const auto in = [](const Sections& sections, std::string_view name) {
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

void compare_machine_code(const CompileCommand& command, const StepwiseNvcc& nvcc,
                          const LaunchSettings& settings) {
  const NvccTargets own = changeable_call(command).value_or(NvccCall()).targets;
  for (const NvccTarget& target : with_shared_ptx(own, settings.ptx_from)) {
    if (!own.contains(target)) {
      const PtxComparison comparison = compare_target(target, nvcc.context());
      Journal(settings.folder())
          .add(Journal::Topic::compared, fmt::format("{}\t{}\t{}\t{}", source_name(command.source, settings),
                                                     format_ptx_sources({{target.code.arch, target.source}}),
                                                     comparison.kernels, join(comparison.differences, "\t")));
    }
  }
}

}  // namespace wheelhouse
