#include "audit/stack_checks.hpp"

#include "os/text.hpp"
#include "wheel/requirement.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kWrongRequirement = "wrong-requirement";

MarkerValues marker_values(const Row& row) {
  return {{"python_version", row.target.python.text()},
          {"platform_machine", row.target.arch.text()},
          {"os_name", "posix"},
          {"sys_platform", "linux"},
          {"platform_system", "Linux"},
          {"implementation_name", "cpython"},
          {"platform_python_implementation", "CPython"},
          {"extra", ""}};
}

/// Whether the text starts with "cu12" or "cu128", and the row has another CUDA.
bool names_another_cuda(std::string_view text, const Row& row) {
  const std::string_view label = text.substr(0, text.find_first_not_of("0123456789", 2));
  return row.component.requires_cuda && label.starts_with("cu") && label.size() > 3 &&
         !cuda_label(row.target.cuda).starts_with(label);
}

/// The row names no local label, so one counts only if it is that of another build.
bool excludes(const std::string& specifiers, const Version& version, const Row& row) {
  return std::ranges::any_of(
             split_words(specifiers, ", \t"),
             [&](const std::string& word) {
               const std::string_view label = split_once(word, "+").second;
               return !word.starts_with('!') &&
                      (names_another_cuda(label, row) || (row.component.requires_cuda && label == "cpu"));
             }) ||
         std::ranges::any_of(split_words(specifiers, ","), [&](const std::string& clause) {
           const bool has_label = contains(clause, "+");
           return !(has_label && contains(clause, "!")) && !contains(clause, "===") &&
                  !satisfies(version, split_once(clause, "+").first);
         });
}

void check_requirement(const Row& row, const std::string& line, const std::vector<WheelName>& row_wheels,
                       Findings& findings) {
  const Requirement requirement = Requirement::parse(line);
  if (!requirement.certainly_applies(marker_values(row))) {
    return;
  }
  const std::map<std::string, std::string> stack = {{"torch", row.target.torch},
                                                    {"torchvision", row.target.torch_vision},
                                                    {"torchaudio", row.target.torch_audio}};
  if (const auto own = stack.find(requirement.name); own != stack.end() && row.component.requires_torch) {
    if (const auto version = Version::parse(own->second);
        version && excludes(requirement.specifiers, *version, row)) {
      findings.error(
          kWrongRequirement,
          "it requires `{}`, and its row has {} {} for {}, which installing it would replace; build "
          "another ref, or loosen the requirement with a patch",
          line, own->first, own->second, cuda_label(row.target.cuda));
    }
  }
  if (names_another_cuda(requirement.name.substr(requirement.name.rfind('-') + 1), row)) {
    findings.warning(kWrongRequirement, "it requires `{}`, which is for another CUDA than its row's {}", line,
                     row.target.cuda);
  }
  for (const WheelName& other : row_wheels) {
    if (other.package() == requirement.name && !satisfies(other.version, requirement.specifiers)) {
      findings.warning(kWrongRequirement,
                       "it requires `{}`, and its row made version {}, so installers will look elsewhere",
                       line, other.version_text);
    }
  }
}

}  // namespace

void check_against_stack(const Row& row, const WheelName& name, const std::vector<std::string>& requirements,
                         const std::vector<WheelName>& row_wheels, Findings& findings) {
  if (const std::string_view label = split_once(name.version_text, "+").second;
      names_another_cuda(label, row)) {
    findings.warning("wrong-label",
                     "its version says +{}, and it was built with CUDA {}; correct the label in "
                     "the builder",
                     label, row.target.cuda);
  }
  for (const std::string& line : requirements) {
    try {
      check_requirement(row, line, row_wheels, findings);
    } catch (const Error&) {
      // The wheel's own audit says what is wrong with the line.
      continue;
    }
  }
}

}  // namespace wheelhouse
