#include "audit/checks.hpp"

#include <elf.h>

#include <algorithm>
#include <cstring>
#include <set>

#include "audit/library_names.hpp"
#include "os/text.hpp"
#include "wheel/lfs_pointer.hpp"
#include "wheel/members.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kPlaceholder = "placeholder";
constexpr const char* kLfsCure = "install git-lfs on the build machine, so that the source has the content";
/// A pointer's first two lines take more.
constexpr uint64_t kSmallestLfsPointer = 100;

bool embeds_lfs_pointer(const Binary& binary, std::string_view section) {
  constexpr std::string_view kMark = "git-lfs.github.com/spec/v1\noid sha256:";
  const std::string_view bytes = binary.elf ? binary.elf->section(section) : "";
  const auto* found = static_cast<const char*>(
      bytes.empty() ? nullptr : memmem(bytes.begin(), bytes.size(), kMark.begin(), kMark.size()));
  // A program that writes pointers has the mark with no hash after it.
  return found != nullptr && bytes.substr(found - bytes.begin() + kMark.size()).find("\nsize ") == 64;
}

/// For a member that has a library's name and is none.
void check_false_library(const ZipMember& member, std::string_view text, bool is_needed, Findings& findings) {
  const bool is_linker_script = contains(text, "INPUT") || contains(text, "GROUP");
  if (text.starts_with(ELFMAG) || (is_linker_script && !is_needed)) {
    return;
  }
  const bool is_link = text.size() < kLargestLfsPointer && is_library_name(trim(text));
  findings.add(is_needed ? Severity::error : Severity::warning, kPlaceholder,
               is_link ? fmt::format("{} holds only the name {}: a wheel cannot have symbolic links; put the "
                                     "library itself there",
                                     member.name, trim(text))
                       : fmt::format("{} is {}; see how the build makes it", member.name,
                                     member.size == 0 ? "empty" : "not a library for Linux"));
}

void check_placeholders(const ZipReader& wheel, const WheelName& name, const std::vector<Binary>& binaries,
                        Findings& findings) {
  std::set<std::string_view> paths;
  std::set<std::string, std::less<>> needed;
  for (const Binary& binary : binaries) {
    paths.insert(binary.report.path);
    needed.insert(binary.report.needed.begin(), binary.report.needed.end());
    if (embeds_lfs_pointer(binary, ".rodata") || embeds_lfs_pointer(binary, ".data")) {
      findings.error(kPlaceholder, "{} has a Git LFS pointer compiled into it; {}", binary.report.path,
                     kLfsCure);
    }
  }
  for (const Binary& binary : binaries) {
    needed.erase(binary.file_name());
  }
  for (const ZipMember& member : wheel.members()) {
    const std::string_view file = std::string_view(member.name).substr(member.name.rfind('/') + 1);
    const bool is_false_library = is_library_name(file) && !paths.contains(member.name);
    if (!is_false_library && (member.size < kSmallestLfsPointer || member.size > kLargestLfsPointer)) {
      continue;
    }
    const std::string text = text_if_readable(wheel, member);
    if (is_lfs_pointer(text)) {
      findings.error(kPlaceholder, "{} is a Git LFS pointer, and not the file itself; {}", member.name,
                     kLfsCure);
    } else if (is_false_library && text.size() == member.size) {
      const bool is_module =
          has_extension_suffix(file) && !contains(file, "darwin") && !name.fits_any_platform();
      check_false_library(member, text, is_module || needed.contains(file), findings);
    }
  }
}

void check_script(const ZipReader& wheel, const ZipMember& member, Findings& findings) {
  const std::string text = text_if_readable(wheel, member);
  const std::string_view line = split_once(text, "\n").first;
  const std::string_view program = line.starts_with("#!") ? trim(line.substr(2)) : "";
  if (program.starts_with('/') && !program.starts_with("/bin/") && !program.starts_with("/usr/bin/")) {
    findings.warning(kBuildPath, "{} is run by {}, on the build machine; start a Python script with #!python",
                     member.name, program);
  }
}

void check_path_file(const ZipReader& wheel, const ZipMember& member, Findings& findings) {
  if (member.name.starts_with("__editable__")) {
    findings.error(kPlaceholder, "{} only points at the source folder; build the wheel without --editable",
                   member.name);
    return;
  }
  for (const std::string& line : split_words(text_if_readable(wheel, member), "\n")) {
    if (line.starts_with('/')) {
      findings.warning(kBuildPath, "{} has Python look in {}, on the build machine", member.name, line);
    }
  }
}

void check_layout(const ZipReader& wheel, bool has_requirements, Findings& findings) {
  std::set<std::string> strays;
  bool has_content = false;
  for (const ZipMember& member : wheel.members()) {
    const std::string path = installed_path(member.name);
    const auto [top, rest] = split_once(path, "/");
    has_content = has_content || (!top.ends_with(".dist-info") && !member.is_folder());
    if (top.ends_with(".data") && rest.starts_with("scripts/")) {
      check_script(wheel, member, findings);
    } else if (rest.empty() && top.ends_with(".pth")) {
      check_path_file(wheel, member, findings);
    } else if (const std::string_view stem = split_once(top, ".py").first;
               path.ends_with(".py") &&
               (is_stray_name(stem) || is_one_of(stem, {"__init__", "build", "src"}))) {
      strays.emplace(top);
    }
  }
  if (!strays.empty()) {
    findings.warning(
        "stray-files",
        "it installs {} at the top level, where other packages' files of that name overwrite it; "
        "leave that out of the wheel",
        join({strays.begin(), strays.end()}, ", "));
  }
  if (!has_content && !has_requirements) {
    findings.warning("empty-wheel",
                     "it installs no file and requires nothing; its build may have found no package");
  }
}

}  // namespace

std::string text_if_readable(const ZipReader& wheel, const ZipMember& member) try {
  return wheel.read(member);
} catch (const Error&) {
  return "";
}

void check_files(const ZipReader& wheel, const WheelName& name, const std::vector<Binary>& binaries,
                 bool has_requirements, Findings& findings) {
  check_placeholders(wheel, name, binaries, findings);
  check_layout(wheel, has_requirements, findings);
  for (const Binary& binary : binaries) {
    // Installers make what is in .data/scripts executable themselves.
    const std::string& path = binary.report.path;
    if (binary.segments.is_program && !contains(path, ".data/scripts/") && !wheel.find(path)->is_executable) {
      findings.warning(
          "not-executable",
          "{} is a program, and is installed without the right to run it; keep its mode when it is "
          "copied",
          path);
    }
  }
}

}  // namespace wheelhouse
