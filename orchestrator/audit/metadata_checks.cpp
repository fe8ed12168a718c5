#include "audit/checks.hpp"

#include <utf8cpp/utf8.h>

#include <algorithm>

#include "os/text.hpp"
#include "wheel/metadata.hpp"
#include "wheel/requirement.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kInvalid = "invalid-metadata";

void check_requirement(const std::string& line, Findings& findings) {
  try {
    const Requirement requirement = Requirement::parse(line);
    if (requirement.url.starts_with("file:") && requirement.marker.empty()) {
      findings.error("url-requirement",
                     "it requires `{}`, a file of the build machine; require the package by its name", line);
    } else if (!requirement.url.empty() && !is_for_an_extra(line)) {
      findings.warning(
          "url-requirement",
          "it requires `{}`, and uv follows no URL that a package of an index names; require the "
          "package by its name",
          line);
    }
  } catch (const Error& error) {
    findings.error(kInvalid,
                   "METADATA has `Requires-Dist: {}`, for which pip 24.1 and later refuse the wheel: {}. "
                   "Correct it in the project, as with a patch",
                   line, error.what());
  }
}

void check_requires_python(const std::string& specifiers, const WheelName& name, Findings& findings) {
  if (const auto fault = fault_in_specifiers(specifiers)) {
    findings.warning(kInvalid, "METADATA has `Requires-Python: {}`, which pip ignores: {}", specifiers,
                     *fault);
    return;
  }
  // Only such a tag names one Python and no other.
  const bool is_for_one_python =
      name.python.starts_with("cp3") && parse_unsigned(name.python.substr(3)) && name.abi != "abi3";
  if (is_for_one_python && !admits_python(specifiers, PythonVersion::parse("3." + name.python.substr(3)))) {
    findings.error(
        "wrong-requirement",
        "it is tagged {} and requires Python {}, so no Python can install it; build it for one that "
        "the project supports",
        name.python, specifiers);
  }
}

/// Installers stop at the first line that is no field, as in a summary or a licence of several lines.
void check_for_lost_fields(std::string_view text, Findings& findings) {
  size_t number = 1;
  std::string_view rest = text;
  for (; !rest.empty(); rest = split_once(rest, "\n").second, ++number) {
    const std::string_view line = split_once(rest, "\n").first;
    if (!line.starts_with(' ') && !line.starts_with('\t') &&
        (!contains(line, ":") || contains(split_once(line, ":").first, " "))) {
      break;
    }
  }
  const std::string_view head = text.substr(0, text.size() - rest.size());
  for (const std::string_view field : {"\nRequires-Dist:", "\nRequires-Python:"}) {
    if (contains(rest, field) && !contains(head, field)) {
      findings.warning(
          kInvalid,
          "the fields of METADATA end at line {}, so installers do not see the `{}` below it; keep "
          "the field above that line to one line",
          number, field.substr(1));
    }
  }
}

void check_entry_points(std::string_view text, Findings& findings) {
  bool is_script = false;
  for (const std::string& untrimmed : split_words(text, "\n")) {
    const std::string_view line = trim(untrimmed);
    if (line.starts_with('[')) {
      is_script = is_one_of(line, {"[console_scripts]", "[gui_scripts]"});
    } else if (is_script && !line.empty() && !line.starts_with('#') && !line.starts_with(';')) {
      const auto [module, function] = split_once(split_once(line, "=").second, ":");
      if (trim(module).empty() || trim(function).empty()) {
        findings.error(kInvalid,
                       "entry_points.txt has the script `{}`, which installers refuse; write `name = "
                       "module:function`",
                       line);
      }
    }
  }
}

}  // namespace

bool is_for_an_extra(std::string_view requirement) {
  return contains(split_once(requirement, ";").second, "extra");
}

std::vector<std::string> check_metadata(const ZipReader& wheel, const WheelName& name, Findings& findings) {
  const std::string folder = dist_info_folder(wheel);
  const std::string text = wheel.read(folder + "/METADATA");
  if (const auto bad = utf8::find_invalid(text.begin(), text.end()); bad != text.end()) {
    findings.error(kInvalid, "line {} of METADATA is not UTF-8, so pip cannot read it; convert its source",
                   std::count(text.begin(), bad, '\n') + 1);
  }
  check_for_lost_fields(text, findings);

  const MetadataFields fields(text);
  if (const std::string version = fields.first("Metadata-Version").value_or("none");
      !version.starts_with("1.") && !version.starts_with("2.")) {
    findings.warning(kInvalid, "its Metadata-Version is {}, and the standard has only 1.x and 2.x", version);
  }
  for (const char* field : {"Name", "Version", "Requires-Python"}) {
    if (fields.all(field).size() > 1) {
      findings.warning(kInvalid, "METADATA has {} more than once, and installers read only the first", field);
    }
  }
  for (const std::string& extra : fields.all("Provides-Extra")) {
    if (!is_valid_package_name(extra)) {
      findings.warning(kInvalid, "METADATA has the extra '{}', which no requirement can name", extra);
    }
  }
  check_requires_python(fields.first("Requires-Python").value_or(""), name, findings);
  if (const ZipMember* entry_points = wheel.find(folder + "/entry_points.txt")) {
    check_entry_points(text_if_readable(wheel, *entry_points), findings);
  }
  std::vector<std::string> requirements = fields.all("Requires-Dist");
  for (const std::string& line : requirements) {
    check_requirement(line, findings);
  }
  return requirements;
}

}  // namespace wheelhouse
