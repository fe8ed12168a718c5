#include "audit/row_wheels.hpp"

#include <algorithm>
#include <map>

#include "audit/checks.hpp"
#include "audit/stack_checks.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"

namespace wheelhouse {
namespace {

std::optional<std::string> why_not_for_row(const Row& row, const WheelName& name) {
  if (contains(name.distribution, "__")) {
    return "pip passes over a wheel whose name has two underscores in a row";
  }
  const std::vector<std::string>& expected = row.settings.wheel_packages;
  if (!expected.empty() && std::ranges::count(expected, name.package()) == 0) {
    return fmt::format("{} is not in wheel_packages ({}); add it there, or have the builder leave it out",
                       name.package(), join(expected, ", "));
  }
  if (row.component.portable && !(name.fits_any_platform() && name.abi == "none")) {
    return "the component is marked portable, so its wheels must be tagged py3-none-any";
  }
  if (!name.fits_arch(row.target.arch)) {
    return fmt::format("its platform tag is not for Linux on {}", row.target.arch);
  }
  if (!name.fits_python(row.target.python)) {
    return fmt::format("Python {} would not install a wheel tagged {}-{}", row.target.python, name.python,
                       name.abi);
  }
  return std::nullopt;
}

bool another_arch_is_built(const Config& config, const Row& row) {
  return std::ranges::any_of(select_rows(config, {.component = row.component.name}),
                             [&](const Row& other) { return other.target.arch != row.target.arch; });
}

std::vector<std::string> naming_problems(const Config& config, const Row& row,
                                         const std::vector<WheelName>& names) {
  std::vector<std::string> problems;
  std::map<std::string, std::string> wheel_of_package;
  for (const WheelName& name : names) {
    const std::string file_name = name.text();
    if (const auto cause = why_not_for_row(row, name)) {
      problems.push_back(fmt::format("{}: {}", file_name, *cause));
    }
    if (const auto [first, is_first] = wheel_of_package.emplace(name.package(), file_name); !is_first) {
      problems.push_back(fmt::format("{} and {} are both {}, and installers disagree on which to take",
                                     first->second, file_name, name.package()));
    }
  }
  // Another arch's row may supply a package as an `any` wheel; publish makes sure that it did.
  if (const auto absent = absent_packages(row, names);
      !absent.empty() && !another_arch_is_built(config, row)) {
    problems.push_back(
        fmt::format("the builder made no wheel of {}, which wheel_packages lists", join(absent, ", ")));
  }
  return problems;
}

/// A row's packages are used together, so a wheel of kernels may count on what the main wheel depends on.
std::vector<std::string> requirements_of_all(const std::vector<fs::path>& wheels) {
  std::vector<std::string> requirements;
  for (const fs::path& wheel : wheels) {
    try {
      std::ranges::copy(MetadataFields(read_wheel_metadata(wheel)).all("Requires-Dist"),
                        std::back_inserter(requirements));
    } catch (const Error&) {
      // That wheel's own audit says what is wrong with it.
      continue;
    }
  }
  return requirements;
}

/// A row may keep its kernels in one wheel and its Python in another.
void check_for_kernels(const Row& row, std::vector<WheelReport>& reports) {
  const bool has_kernels = std::ranges::any_of(reports, [](const WheelReport& report) {
    return !report.summary.gpu_archs.empty() || !report.summary.ptx_archs.empty();
  });
  for (WheelReport& report : reports) {
    std::erase_if(report.summary.problems,
                  [&](const Problem& problem) { return has_kernels && problem.code == kNoGpuCode; });
  }
  // With a GPU list, each wheel has that error already.
  if (!has_kernels && !reports.empty() && row.component.requires_cuda && !row.component.portable &&
      row.settings.verify_wheel_archs && row.settings.gpu_archs.empty()) {
    reports.front().summary.problems.push_back(
        {kNoGpuCode, Severity::warning,
         "it has no GPU kernels, though its component requires CUDA; many builds leave them out on a machine "
         "without a GPU. Set torch_cuda_arch_list, or verify_wheel_archs: false if it needs none"});
  }
}

std::vector<WheelReport> audit_each(const Row& row, const std::vector<fs::path>& wheels,
                                    const std::vector<WheelName>& names, AuditOptions options) {
  options.gpu_archs = row.settings.verify_wheel_archs ? row.settings.gpu_archs : GpuList();
  options.exempt_libraries = row.settings.exempt_libraries;
  options.max_glibc = row.settings.max_glibc;
  options.manylinux = row.settings.manylinux;
  options.excuses_plug_ins = false;
  std::vector<WheelReport> reports;
  for (size_t index = 0; index < wheels.size(); ++index) {
    WheelReport& report = reports.emplace_back(audit_wheel(wheels[index], options));
    Findings findings;
    check_against_stack(row, names[index], report.requirements, names, findings);
    std::ranges::copy(findings.problems(), std::back_inserter(report.summary.problems));
  }
  check_for_kernels(row, reports);
  return reports;
}

}  // namespace

std::vector<WheelReport> audit_row_wheels(const Config& config, const Row& row,
                                          const std::vector<fs::path>& wheels,
                                          const AuditOptions& environment) {
  const std::vector<WheelName> names =
      collect(wheels, [](const fs::path& wheel) { return WheelName::parse(wheel.filename().native()); });
  std::vector<std::string> errors = naming_problems(config, row, names);

  AuditOptions options = environment;
  // Only the check of symbols reads them.
  if (!options.against.empty() || !options.library_folders.empty()) {
    options.companion_requirements = requirements_of_all(wheels);
    std::ranges::copy(absent_packages(row, names), std::back_inserter(options.companion_requirements));
  }
  std::vector<WheelReport> reports = audit_each(row, wheels, names, options);
  for (size_t index = 0; index < wheels.size(); ++index) {
    for (const Problem& problem : reports[index].summary.problems) {
      if (problem.severity == Severity::error) {
        errors.push_back(fmt::format("{}: {}", names[index], message_with_page(problem)));
      }
    }
  }
  if (!errors.empty()) {
    throw Error("the audit failed:\n  {}", join(errors, "\n  "));
  }
  return reports;
}

std::vector<std::string> absent_packages(const Row& row, const std::vector<WheelName>& wheel_names) {
  std::vector<std::string> absent = row.settings.wheel_packages;
  for (const WheelName& name : wheel_names) {
    std::erase(absent, name.package());
  }
  return absent;
}

}  // namespace wheelhouse
