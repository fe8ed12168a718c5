#include "store/record.hpp"

#include <algorithm>

#include "os/sha256.hpp"
#include "os/text.hpp"
#include "wheel/members.hpp"
#include "wheel/metadata.hpp"
#include "wheel/zip_reader.hpp"

namespace wheelhouse {
namespace {

constexpr std::string_view kRecordSuffix = ".record.json";

constexpr size_t kMostRecordedFiles = 64;

FileChecksums outermost(const FileChecksums& files) {
  std::vector<std::pair<std::string, uint32_t>> sorted(files.begin(), files.end());
  std::ranges::stable_sort(sorted, {}, [](const auto& file) {
    return std::pair(std::ranges::count(file.first, '/'), !file.first.ends_with("/__init__.py"));
  });
  sorted.resize(std::min(sorted.size(), kMostRecordedFiles));
  return {sorted.begin(), sorted.end()};
}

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

FileChecksums installed_files(const fs::path& wheel) {
  FileChecksums files;
  const ZipReader archive(wheel);
  for (const ZipMember& member : archive.members()) {
    const std::string path = installed_path(member.name);
    const auto [top, rest] = split_once(path, "/");
    // Each package has a folder of its own for headers.
    const bool is_own =
        top.ends_with(".dist-info") || (top.ends_with(".data") && rest.starts_with("headers/"));
    if (!member.is_folder() && !is_own) {
      files[top.ends_with(".data") ? fmt::format(".data/{}", rest) : path] = member.crc;
    }
  }
  return files;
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
          .audit = std::move(audit),
          .files = outermost(installed_files(wheel))};
}

}  // namespace wheelhouse
