#include "toolchain/torch_builds.hpp"

#include <set>

#include "host/uv.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "source/project_page.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kMostVersionsTried = 10;

using PythonsByTorch = std::map<Version, std::set<PythonVersion>>;

PythonsByTorch default_builds(const CpuArch& arch) {
  const HttpResponse page = read_index_page(default_package_index() + "torch/", "text/html");
  PythonsByTorch builds;
  for (const ProjectFile& file : links_on(page.url, page.body)) {
    const auto name = WheelName::try_parse(file.name);
    if (name && !file.yanked && name->fits_arch(arch) && name->python.starts_with("cp3") &&
        parse_unsigned(name->python.substr(3))) {
      builds[name->version].insert(PythonVersion::parse("3." + name->python.substr(3)));
    }
  }
  return builds;
}

std::optional<std::string> cuda_of(const Installer& installer, const std::string& torch,
                                   const PythonVersion& python) {
  // Only its dependencies tell. Resolving them takes a moment, where downloading them takes gigabytes.
  const fs::path list = installer.folder() / "torch.in";
  write_file(list, "torch==" + torch);
  std::vector<std::string> arguments = {"pip", "compile", "--no-header", "--no-annotate", list};
  if (!python.empty()) {
    arguments.insert(arguments.end(), {"--python-version", python.text()});
  }
  const CapturedOutput pins = installer.attempt(arguments);
  if (!pins.exit.succeeded() && !contains(pins.err, "No solution found")) {
    throw Error("cannot look for torch=={} in the default package index:\n    {}", torch, indented(pins.err));
  }
  for (const std::string& pin : split_words(pins.out)) {
    if (pin.starts_with("nvidia-cuda-runtime")) {
      return major_minor(split_once(pin, "==").second);
    }
  }
  return std::nullopt;
}

int64_t distance(uint64_t first, uint64_t second) { return std::abs(static_cast<int64_t>(first - second)); }

/// The wanted version if it exists, and the last of each series: the nearest first, and of two the newer.
std::vector<Version> versions_near(const Version& wanted, const PythonsByTorch& builds) {
  std::map<std::string, Version> by_series;
  for (const auto& [version, pythons] : builds) {
    const auto [entry, is_new] = by_series.emplace(major_minor(version.text()), version);
    entry->second = entry->second == wanted ? wanted : version;
  }
  std::vector<Version> versions = collect(by_series, [](const auto& entry) { return entry.second; });
  const auto place = [](const Version& version) {
    return 20 * version.release().at(0) + (version.release().size() > 1 ? version.release()[1] : 0);
  };
  std::ranges::sort(versions, std::greater(), [&](const Version& version) {
    return std::pair(-distance(place(version), place(wanted)), version);
  });
  versions.resize(std::min(versions.size(), kMostVersionsTried), wanted);
  return versions;
}

}  // namespace

std::optional<std::string> cuda_of_default_torch(const Installer& installer, const std::string& torch) {
  return cuda_of(installer, torch, {});
}

std::vector<std::string> nearest_torch_builds(const Installer& installer, const Target& target) {
  const PythonsByTorch builds = default_builds(target.arch);
  std::vector<std::string> nearest;
  // The nearest torch, the nearest that has the Python, and the nearest that has the CUDA.
  bool has_python = false;
  bool has_cuda = false;
  for (const Version& torch : versions_near(Version::parse(target.torch).value(), builds)) {
    const PythonVersion python = std::ranges::min(builds.at(torch), {}, [&](const PythonVersion& other) {
      return distance(other.minor(), target.python.minor());
    });
    const auto cuda = has_python && has_cuda ? std::nullopt : cuda_of(installer, torch.text(), python);
    const bool brings_python = cuda && !has_python && python == target.python;
    const bool brings_cuda = !has_cuda && cuda == major_minor(target.cuda);
    if (cuda && (nearest.empty() || brings_python || brings_cuda)) {
      nearest.push_back(fmt::format("torch {}, CUDA {}, Python {}", torch, *cuda, python));
    }
    has_python = has_python || brings_python;
    has_cuda = has_cuda || brings_cuda;
  }
  return nearest;
}

}  // namespace wheelhouse
