#include "audit/checks.hpp"

#include <algorithm>
#include <set>

#include "audit/library_names.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// What each binary needs that is not in the wheel, and neither the system's nor the driver's.
std::vector<std::pair<const Binary*, std::vector<std::string>>> outside_libraries(
    const std::vector<Binary>& binaries) {
  std::set<std::string> own;
  for (const Binary& binary : binaries) {
    own.insert({binary.file_name(), std::string(binary.elf ? binary.elf->soname() : "")});
  }
  return collect(binaries, [&](const Binary& binary) {
    std::vector<std::string> others = binary.report.needed;
    std::erase_if(others, [&](const std::string& name) {
      return own.contains(fs::path(name).filename()) || is_system_library(name) || is_driver_library(name);
    });
    return std::pair(&binary, others);
  });
}

/// Leaves those of `names` that no Python package brings.
void keep_host_libraries(std::set<std::string>& names, const std::vector<std::string>& dependencies,
                         const LibraryEnvironment* environment) {
  const bool brings_cuda = std::ranges::any_of(names, is_torch_library) ||
                           std::ranges::any_of(dependencies, [](const auto& package) {
                             return package == "torch" || package == "cuda-toolkit" ||
                                    (package.starts_with("nvidia-") && package != "nvidia-ml-py");
                           });
  std::erase_if(names, [&](const std::string& name) {
    if (is_torch_library(name) || (brings_cuda && is_cuda_library(name))) {
      return true;
    }
    // A distribution's libraries have a version in their names, and a Python package's seldom do.
    return environment == nullptr ? !dependencies.empty() && name.ends_with(".so")
                                  : environment->is_in_a_package(name) ||
                                        (!dependencies.empty() && environment->find_library(name).empty());
  });
}

}  // namespace

void mark_plug_ins(std::vector<Binary>& binaries) {
  const auto outside = outside_libraries(binaries);
  std::map<std::string, size_t> users;
  std::set<std::string> essential;
  for (const auto& [binary, others] : outside) {
    for (const std::string& name : others) {
      // A library of the wheel's own that was left out seldom has a version in its name.
      if (binary->is_always_loaded || is_torch_library(name) || is_cuda_library(name) ||
          name.ends_with(".so")) {
        essential.insert(name);
      }
      ++users[name];
    }
  }
  for (size_t index = 0; index < binaries.size(); ++index) {
    binaries[index].is_plug_in = std::ranges::any_of(outside[index].second, [&](const std::string& name) {
      return !essential.contains(name) && users[name] < binaries.size();
    });
  }
}

HostNeeds host_needs_of(const std::vector<Binary>& binaries, const std::vector<std::string>& requirements,
                        const LibraryEnvironment* environment) {
  std::vector<std::string> dependencies = requirements;
  std::erase_if(dependencies, is_for_an_extra);
  std::set<std::string> names;
  std::set<std::string> essential;
  for (const auto& [binary, others] : outside_libraries(binaries)) {
    names.insert(others.begin(), others.end());
    essential.insert(others.begin(), binary->is_plug_in ? others.begin() : others.end());
  }
  keep_host_libraries(names, collect(dependencies, requirement_name), environment);
  HostNeeds needs;
  for (const std::string& name : names) {
    (essential.contains(name) ? needs.libraries : needs.optional_libraries).push_back(name);
  }
  for (const Binary& binary : binaries) {
    if (binary.is_plug_in) {
      continue;
    }
    needs.glibcxx = std::max(needs.glibcxx, binary.report.glibcxx, is_older);
    needs.cxxabi = std::max(needs.cxxabi, newest_need(binary, "CXXABI"), is_older);
    needs.ptx_version = std::max(needs.ptx_version, binary.report.ptx_version, is_older);
    // A package may choose among its other libraries by what the machine can load.
    if (binary.is_always_loaded) {
      needs.x86_level = std::max(needs.x86_level, binary.segments.x86_level);
      needs.executable_stack |= binary.segments.has_executable_stack;
      if (binary.limits_page_size() &&
          (needs.max_page_size == 0 || binary.segments.largest_page < needs.max_page_size)) {
        needs.max_page_size = binary.segments.largest_page;
      }
    }
  }
  return needs;
}

void check_manylinux_libraries(const std::vector<Binary>& binaries, const LibraryEnvironment& environment,
                               Findings& findings) {
  for (auto& [binary, others] : outside_libraries(binaries)) {
    std::erase_if(others, [&](const std::string& name) { return environment.provides(name); });
    if (!others.empty()) {
      findings.warning(
          kNotManylinux,
          "{} needs {}, which not every system has, so the wheel gets no manylinux tag; have the "
          "builder put a copy into the wheel, or link it statically",
          binary->report.path, join(others, ", "));
    }
  }
}

void check_tag_against_host_libraries(const WheelName& name, const HostNeeds& needs, Findings& findings) {
  std::vector<std::string> others = needs.libraries;
  std::erase_if(others,
                [](const auto& library) { return is_desktop_library(library) || is_cuda_library(library); });
  if (!others.empty() && contains(name.platform, "manylinux")) {
    findings.warning(kNotManylinux,
                     "it needs the host's {}, which its manylinux tag does not promise; put a copy into the "
                     "wheel, or link it statically",
                     join(others, ", "));
  }
}

}  // namespace wheelhouse
