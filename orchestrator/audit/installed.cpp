#include "audit/installed.hpp"

#include <fcntl.h>

#include <set>

#include "audit/checks.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"

namespace wheelhouse {
namespace {

WheelName name_of_its_wheel(const fs::path& info) {
  std::array<std::set<std::string>, 3> tags;
  for (const std::string& tag : MetadataFields(read_file(info / "WHEEL")).all("Tag")) {
    const std::vector<std::string> parts = split(tag, '-');
    for (size_t index = 0; index < std::min(parts.size(), tags.size()); ++index) {
      tags.at(index).insert(parts[index]);
    }
  }
  std::string name = info.stem();
  for (const auto& values : tags) {
    name += "-" + join({values.begin(), values.end()}, ".");
  }
  return WheelName::parse(name + ".whl");
}

std::vector<Binary> read_installed(const std::vector<fs::path>& libraries, const fs::path& site_packages,
                                   Findings& findings) {
  std::vector<Binary> binaries;
  for (const fs::path& library : libraries) {
    const std::string path = library.lexically_relative(site_packages);
    try {
      const MappedFile content(Descriptor::open(library, O_RDONLY));
      if (!elf_machine(content.bytes()).empty()) {
        binaries.push_back(read_binary(path, content));
      } else if (content.bytes().empty() || contains(path, ".cpython-") || path.ends_with(".abi3.so")) {
        // Under another name it may be a linker script.
        throw Error("it is not a library for Linux");
      }
    } catch (const Error& error) {
      findings.error("damaged-library", "{}: {}; install the package again", path, error.what());
    }
  }
  return binaries;
}

}  // namespace

std::optional<InstalledReport> audit_installed(const std::string& package, const fs::path& python) {
  const AuditOptions options{.against = python};
  const LibraryEnvironment environment(options);
  if (!environment.packages.contains(package)) {
    return std::nullopt;
  }
  const fs::path& info = environment.packages.at(package);
  if (!fs::exists(info / "RECORD") || !fs::exists(info / "WHEEL")) {
    throw Error("{} was not installed from a wheel, so its files are not known", info.string());
  }
  if (fs::exists(info / "direct_url.json") &&
      contains(replace_all(read_file(info / "direct_url.json"), " ", ""), R"("editable":true)")) {
    throw Error("{} is an editable installation, so its files are not known; check a wheel of it instead",
                info.string());
  }

  InstalledReport installed{name_of_its_wheel(info), {.file = info, .symbols_checked = true}};
  WheelReport& report = installed.report;
  report.requirements = MetadataFields(read_file(info / "METADATA")).all("Requires-Dist");
  Findings findings;
  std::vector<Binary> binaries =
      read_installed(environment.libraries_of(package), info.parent_path(), findings);
  describe_binaries(binaries, report);
  report.summary.host = host_needs_of(binaries, report.requirements, &environment);
  for (const Binary& binary : binaries) {
    check_loading(binary, installed.name, options, findings);
  }
  // The import gets nothing from a dependency that is not installed, so that excuses nothing here.
  std::vector<std::string> present = report.requirements;
  std::erase_if(present, [&](const std::string& line) {
    return !environment.packages.contains(requirement_name(line));
  });
  check_symbols(binaries, present, environment, findings);
  report.summary.problems = findings.problems();
  return installed;
}

}  // namespace wheelhouse
