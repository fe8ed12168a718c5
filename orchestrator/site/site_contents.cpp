#include "site/site_contents.hpp"

#include <algorithm>
#include <set>

#include "index/layout.hpp"
#include "index/simple_pages.hpp"
#include "os/parallel.hpp"
#include "os/text.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

bool allows_python(const ListedWheel& wheel, const PythonVersion& python) {
  const auto latest_patch = Version::parse(python.text() + ".99");
  return !latest_patch || requires_python_admits(wheel.requires_python, *latest_patch);
}

void add_named_python(std::set<PythonVersion>& pythons, const WheelName& name) {
  if (name.python.starts_with("cp3") && parse_unsigned(name.python.substr(3))) {
    pythons.insert(PythonVersion::parse("3." + name.python.substr(3)));
  }
}

void add_named_arch(std::set<CpuArch>& arches, const WheelName& name) {
  const std::string_view rest = split_once(split_once(name.platform, ".").first, "linux").second;
  const CpuArch arch{std::string(rest.substr(std::min(rest.find_first_not_of("0123456789_"), rest.size())))};
  if (!arch.empty() && !arches.contains(arch) && name.fits_arch(arch)) {
    arches.insert(arch);
  }
}

template <typename Value>
std::set<Value> or_any(const std::set<Value>& values) {
  return values.empty() ? std::set{Value()} : values;
}

std::vector<UserEnvironment> environments_of(const std::vector<Stack>& stacks,
                                             const std::vector<ShownPackage>& packages,
                                             const Coverage& coverage) {
  std::set<PythonVersion> pythons;
  std::set<CpuArch> arches;
  for (const auto& [name, component] : coverage) {
    for (const auto& [environment, state] : component.rows) {
      pythons.insert(environment.python);
      arches.insert(environment.arch);
    }
  }
  for (const ShownPackage& package : packages) {
    for (const ShownWheel& wheel : package.wheels) {
      add_named_python(pythons, wheel.name);
      add_named_arch(arches, wheel.name);
    }
  }
  std::vector<UserEnvironment> environments;
  for (const Stack& stack : stacks) {
    for (const PythonVersion& python : or_any(pythons)) {
      for (const CpuArch& arch : or_any(arches)) {
        environments.push_back({stack, python, arch});
      }
    }
  }
  std::ranges::sort(environments, is_shown_before);
  return environments;
}

void parse_and_sort(ShownPackage& package) {
  for (ShownWheel& wheel : package.wheels) {
    wheel.name = WheelName::parse(wheel.listed->file_name);
  }
  std::ranges::stable_sort(package.wheels, [](const ShownWheel& a, const ShownWheel& b) {
    return a.name.version == b.name.version ? a.name.build_rank() > b.name.build_rank()
                                            : a.name.version > b.name.version;
  });
}

}  // namespace

const ShownWheel* ShownPackage::best_for(const UserEnvironment& environment) const {
  const auto& [stack, python, arch] = environment;
  for (const ShownWheel& wheel : wheels) {
    if (wheel.stack == stack && !wheel.listed->yanked && (arch.empty() || wheel.name.fits_arch(arch)) &&
        (python.empty() || (wheel.name.fits_python(python) && allows_python(*wheel.listed, python)))) {
      return &wheel;
    }
  }
  return nullptr;
}

SiteContents::SiteContents(const Listing& listing, const Coverage& coverage)
    : default_stack(listing.default_stack.value_or(Stack())) {
  std::map<std::string, std::vector<ShownWheel>> by_name;
  std::vector<Stack> stacks;
  const auto add = [&](const Stack& stack, const std::vector<ListedWheel>& wheels) {
    stacks.push_back(stack);
    for (const Project& project : group_by_project(wheels)) {
      std::vector<ShownWheel>& shown = by_name[project.name];
      for (const ListedWheel* wheel : project.wheels) {
        shown.push_back({.listed = wheel, .stack = stack});
      }
    }
  };
  for (const auto& [stack, wheels] : listing.trees) {
    add(stack, wheels);
  }
  if (listing.trees.empty()) {
    add({}, listing.default_tree);
  }
  for (auto& [name, wheels] : by_name) {
    packages.push_back({name, std::move(wheels)});
  }
  parallel_for(packages.size(), [&](size_t index) { parse_and_sort(packages[index]); });
  environments = environments_of(stacks, packages, coverage);
}

std::string package_page_path(std::string_view package) {
  return fmt::format("{}/{}/{}", kDetailsFolder, package, kHtmlPage);
}

std::string title_of(const Stack& stack) { return fmt::format("CUDA {}, torch {}", stack.cuda, stack.torch); }

bool is_shown_before(const UserEnvironment& first, const UserEnvironment& second) {
  for (const auto& [a, b] :
       {std::pair(first.stack.cuda, second.stack.cuda), std::pair(first.stack.torch, second.stack.torch)}) {
    if (a != b) {
      return is_newer(a, b);
    }
  }
  return std::tie(first.python, first.arch) > std::tie(second.python, second.arch);
}

}  // namespace wheelhouse
