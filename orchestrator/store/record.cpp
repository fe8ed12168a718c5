#include "store/record.hpp"

#include <algorithm>

#include "os/sha256.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kRecordSuffix = ".record.json";

}  // namespace

Slot Slot::of(const Component& component, CpuArch arch, PythonVersion python, const Stack& stack) {
  return {component.name,
          std::move(arch),
          std::move(python),
          {component.requires_cuda ? stack.cuda : "", component.requires_torch ? stack.torch : ""}};
}

bool Slot::overlaps(const Stack& other) const {
  const auto meet = [](const std::string& a, const std::string& b) {
    return a.empty() || b.empty() || a == b;
  };
  return meet(stack.cuda, other.cuda) && meet(stack.torch, other.torch);
}

std::string Record::file_name() const {
  return fmt::format("{}-py{}{}{}-{}-{:.12}{}", slot.arch, slot.python,
                     slot.stack.cuda.empty() ? "" : "-" + cuda_label(slot.stack.cuda),
                     slot.stack.torch.empty() ? "" : "-torch" + slot.stack.torch, serial, fingerprint.text(),
                     kRecordSuffix);
}

std::vector<WheelName> Record::wheel_names() const { return collect(wheels, &RecordedWheel::name); }

std::vector<Stack> stacks_of(const Config& config) {
  std::vector<Stack> stacks{config.default_stack};
  for (const Target& target : config.build_matrix) {
    if (std::ranges::count(stacks, target.stack()) == 0) {
      stacks.push_back(target.stack());
    }
  }
  return stacks;
}

bool is_record_name(std::string_view file_name) { return file_name.ends_with(kRecordSuffix); }

std::string package_of(std::string_view wheel_name) {
  return normalize_package_name(split_once(wheel_name, "-").first);
}

RecordedWheel describe_wheel(const fs::path& wheel, AuditSummary audit) {
  const std::string metadata = read_wheel_metadata(wheel);
  const std::string sha256 = sha256_of_file(wheel);
  return {.name = WheelName::parse(wheel.filename().native()),
          .sha256 = sha256,
          .size = fs::file_size(wheel),
          .built_sha256 = sha256,
          .metadata_sha256 = sha256_of(metadata),
          .requires_python = MetadataFields(metadata).first("Requires-Python").value_or(""),
          .audit = std::move(audit)};
}

}  // namespace wheelhouse
