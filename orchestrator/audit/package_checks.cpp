#include "audit/checks.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <map>
#include <set>

#include "os/text.hpp"
#include "wheel/members.hpp"
#include "wheel/metadata.hpp"

namespace wheelhouse {
namespace {

constexpr std::array<std::string_view, 5> kDataSchemes = {"data", "headers", "platlib", "purelib", "scripts"};

void check_name_and_version(const MetadataFields& metadata, const WheelName& name, Findings& findings) {
  const std::string package = metadata.first("Name").value_or("(no name)");
  const std::string version = metadata.first("Version").value_or("(no version)");
  if (normalize_package_name(package) != name.package() || Version::parse(version) != name.version) {
    findings.error("name-mismatch",
                   "METADATA says {} {}, so pip would skip it; set the name and version in the build, and do "
                   "not rename the file",
                   package, version);
  }
}

void check_info_folder(std::string_view folder, const WheelName& name, Findings& findings) {
  const std::string stem = fs::path(folder).stem();
  const std::string package = stem.substr(0, stem.rfind('-'));
  if (!normalize_package_name(package).starts_with(name.package())) {
    findings.error("name-mismatch", "its folder {} is not named for {}, so pip would refuse it", folder,
                   name.package());
  }
}

/// A Tag line should hold one tag, but some tools write dotted sets there too.
bool tags_agree(const std::vector<std::string>& lines, const WheelName& name) {
  const std::vector<std::string> expected = name.tags();
  std::set<std::string> tags;
  for (const std::string& line : lines) {
    const auto parsed = WheelName::try_parse("a-1-" + line + ".whl");
    if (!parsed || !std::ranges::includes(expected, parsed->tags())) {
      return false;
    }
    std::ranges::copy(parsed->tags(), std::inserter(tags, tags.end()));
  }
  return std::ranges::equal(tags, expected);
}

/// Many projects do that. Installers go by the file name, and the audit holds the libraries to it.
bool was_renamed_to_manylinux(const std::vector<std::string>& lines, WheelName name) {
  const std::string_view cpu = lines.empty() ? "" : split_once(lines.front(), "-linux_").second;
  const bool is_for_that_cpu =
      name.platform.starts_with("manylinux") && name.fits_arch(CpuArch(std::string(cpu)));
  name.platform = fmt::format("linux_{}", cpu);
  return is_for_that_cpu && tags_agree(lines, name);
}

void check_wheel_file(const MetadataFields& fields, const WheelName& name, Findings& findings) {
  if (const std::string version = fields.first("Wheel-Version").value_or("none");
      !version.starts_with("1.")) {
    findings.error("wheel-version", "its Wheel-Version is {}, and installers know only 1.x", version);
  }
  if (const std::vector<std::string> lines = fields.all("Tag"); !tags_agree(lines, name)) {
    findings.add(was_renamed_to_manylinux(lines, name) ? Severity::warning : Severity::error, "tag-mismatch",
                 fmt::format("WHEEL has the tags {} and the file name has {}; retag it with `wheel tags`",
                             lines.empty() ? "(none)" : join(lines, ", "), join(name.tags(), ", ")));
  }
  if (const std::string build = fields.first("Build").value_or(""); build != name.build) {
    findings.error("tag-mismatch",
                   "WHEEL has the build tag '{}' and the file name has '{}'; retag it with `wheel tags`",
                   build, name.build);
  }
}

bool leaves_install_folder(const std::string& name) {
  const bool has_drive =
      name.size() > 2 && is_letter(name[0]) && name[1] == ':' && (name[2] == '/' || name[2] == '\\');
  return name.empty() || name.starts_with('/') || name.starts_with('\\') || has_drive ||
         std::ranges::count(split_words(name, "/\\"), "..") != 0;
}

void check_place(const std::string& path, Findings& findings) {
  const std::vector<std::string> parts = split(path, '/');
  if (parts.size() > 1 && parts[0].ends_with(".data") &&
      (parts.size() == 2 || std::ranges::count(kDataSchemes, parts[1]) == 0)) {
    findings.error("unsafe-path", "{} is in no folder of {} that installers know", path, parts[0]);
  }
  if (std::ranges::any_of(parts, [](const std::string& part) { return part.size() > NAME_MAX; })) {
    findings.error("unsafe-path", "{} has a part of over {} bytes, which Linux cannot create", path,
                   NAME_MAX);
  }
}

/// "cp312" for m.cpython-312-x86_64-linux-gnu.so, "abi3" for m.abi3.so, and "" for m.so.
std::string abi_of_suffix(std::string_view suffix) {
  if (suffix.starts_with("cpython-")) {
    return fmt::format("cp{}", split_words(suffix, "-.")[1]);
  }
  return suffix == "abi3.so" ? "abi3" : "";
}

bool imports_under(const std::string& tag, const std::set<std::string>& abis) {
  const std::vector<std::string> parts = split(tag, '-');
  const std::string& abi = parts[1];
  if (abis.contains("") || (abis.contains("abi3") && !(abi.starts_with("cp") && abi.ends_with('t')))) {
    return true;
  }
  if (abi == "none" && parts[0].starts_with("cp")) {
    return abis.contains(parts[0]);
  }
  // A wheel for many Pythons may carry a module for each.
  return abi == "none" || abi == "abi3" ? abis.size() > 1 : abis.contains(abi);
}

}  // namespace

void check_identity(const ZipReader& wheel, const WheelName& name, Findings& findings) {
  const std::string folder = dist_info_folder(wheel);
  check_name_and_version(MetadataFields(wheel.read(folder + "/METADATA")), name, findings);
  check_wheel_file(MetadataFields(wheel.read(folder + "/WHEEL")), name, findings);
  check_info_folder(folder, name, findings);
}

void check_member_paths(const ZipReader& wheel, Findings& findings) {
  std::vector<std::string> paths;
  for (const ZipMember& member : wheel.members()) {
    if (leaves_install_folder(member.name)) {
      findings.error("unsafe-path", "{} leads out of the install folder; do not install this wheel",
                     member.name);
    } else if (!member.is_folder()) {
      check_place(paths.emplace_back(installed_path(member.name)), findings);
    }
  }
  std::ranges::sort(paths);
  for (auto path = paths.begin(); path != paths.end(); ++path) {
    const auto inside = std::lower_bound(path, paths.end(), *path + '/');
    if (path != paths.begin() && *path == path[-1]) {
      findings.error("duplicate-member", "{} is there twice, and installers disagree on which to take",
                     *path);
    } else if (inside != paths.end() && inside->starts_with(*path + '/')) {
      findings.error("duplicate-member", "{} is both a file and a folder", *path);
    }
  }
}

void check_extension_suffixes(const ZipReader& wheel, const WheelName& name, Findings& findings) {
  std::map<std::string_view, std::pair<std::string_view, std::set<std::string>>> modules;
  for (const ZipMember& member : wheel.members()) {
    const std::string_view path = member.name;
    const size_t dot = path.find('.', path.rfind('/') + 1);
    if (path.ends_with(".so")) {
      auto& [example, abis] = modules[path.substr(0, dot)];
      example = path;
      abis.insert(abi_of_suffix(path.substr(dot + 1)));
    }
  }
  const std::vector<std::string> tags = name.tags();
  for (const auto& [module, files] : modules) {
    const std::set<std::string>& abis = files.second;
    const auto unfit = std::ranges::find_if(tags, [&](const auto& tag) { return !imports_under(tag, abis); });
    if (unfit != tags.end()) {
      findings.error("wrong-suffix",
                     "{} is named for a Python that the tag {} does not promise; build it with the wheel's "
                     "Python, or correct the tag",
                     files.first, *unfit);
    }
  }
}

}  // namespace wheelhouse
