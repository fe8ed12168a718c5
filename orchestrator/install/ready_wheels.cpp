#include "install/ready_wheels.hpp"

#include "audit/findings.hpp"
#include "doctor/diagnosis.hpp"
#include "doctor/index_reader.hpp"
#include "install/local_build.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "source/sdist.hpp"

namespace wheelhouse {
namespace {

bool has_some_code_for(const std::vector<WheelDiagnosis>& wheels, const GpuList& gpus) {
  std::vector<GpuCode> all;
  for (const WheelDiagnosis& wheel : wheels) {
    for (const auto& [library, code] : wheel.needs.gpu_code) {
      std::ranges::copy(code, std::back_inserter(all));
    }
  }
  return std::ranges::all_of(gpus, [&](const GpuRequest& gpu) {
    return std::ranges::any_of(
        all, [&](const GpuCode& code) { return code.runs_on({gpu.arch.major, gpu.arch.minor}); });
  });
}

fs::path download(const IndexTree& tree, const WheelName& name, const fs::path& folder) {
  const ListedWheel& wheel = *find_by(tree.wheels, name.text(), &ListedWheel::file_name);
  if (local_path(wheel.url) && !local_path(tree.url)) {
    throw Error("{} links to a file of this machine, which is not read", without_credentials(tree.url));
  }
  fs::path file = folder / wheel.file_name;
  remove_tree(file);
  fs::create_symlink(cached_sdist({name.package(), wheel.url, wheel.sha256}), file);
  return file;
}

}  // namespace

std::optional<Problem> first_obstacle(const std::vector<fs::path>& wheels, const Wanted& wanted,
                                      const Destination& destination) {
  const std::vector<WheelDiagnosis> diagnoses =
      collect(wheels, [&](const fs::path& wheel) { return diagnose_wheel(wheel, destination.here()); });
  const bool has_enough_code =
      wanted.chooses_its_targets() && has_some_code_for(diagnoses, destination.gpus());
  for (const WheelDiagnosis& diagnosis : diagnoses) {
    for (const Problem& problem : diagnosis.findings) {
      if (is_one_of(problem.code, {"gpu-arch", "ptx"}) ? !has_enough_code
                                                       : problem.severity == Severity::error) {
        return problem;
      }
    }
  }
  return std::nullopt;
}

std::vector<fs::path> wheels_from_index(const std::string& index, const Wanted& wanted,
                                        const Destination& destination, const fs::path& folder) {
  const std::vector<PackageRequest> packages = wanted.packages();
  const IndexContents contents = read_index(index, collect(packages, &PackageRequest::name));
  const TreeChoice choice = choose_tree(contents, packages, destination.here());
  const auto refuse = [&](const Problem& problem) {
    note("{}: not from the index: {}", wanted.name, printable(problem.message));
    return std::vector<fs::path>();
  };
  for (const PackageChoice& package : choice.packages) {
    if (!package.fits()) {
      return refuse(*find_by(package.findings, Severity::error, &Problem::severity));
    }
  }
  const IndexTree& tree = *find_by(contents.trees, choice.url, &IndexTree::url);
  const std::vector<fs::path> wheels = collect(choice.packages, [&](const PackageChoice& package) {
    return download(tree, package.wheel->name, folder);
  });
  const std::optional<Problem> obstacle = first_obstacle(wheels, wanted, destination);
  return obstacle ? refuse(*obstacle) : wheels;
}

std::vector<fs::path> wheels_from_earlier_builds(const fs::path& builds, const Wanted& wanted,
                                                 const Destination& destination) {
  for (const Built& built : LocalBuild::finished_in(builds)) {
    const std::optional<Problem> obstacle = first_obstacle(built.wheels(), wanted, destination);
    if (!obstacle) {
      return built.wheels();
    }
    note("{}: not the earlier build: {}", wanted.name, obstacle->message);
  }
  return {};
}

}  // namespace wheelhouse
