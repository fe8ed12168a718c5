#include "install/install.hpp"

#include "install/local_build.hpp"
#include "install/ready_wheels.hpp"
#include "os/console.hpp"
#include "os/quoting.hpp"
#include "os/temporary_folder.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// Where one package's wheels come from. They are either there, or to be built.
struct Supply {
  Wanted wanted;
  std::vector<fs::path> wheels;
  std::optional<LocalBuild> build;
};

std::string names_of(const std::vector<fs::path>& wheels) {
  return join(collect(wheels, [](const fs::path& wheel) { return wheel.filename().string(); }), ", ");
}

/// Says what it has chosen.
Supply find_supply(const Wanted& wanted, const Destination& destination, const std::string& index,
                   const fs::path& scratch) {
  Supply supply{wanted, index.empty() ? std::vector<fs::path>()
                                      : wheels_from_index(index, wanted, destination, scratch)};
  if (!supply.wheels.empty()) {
    print_result("{}: take {} from the index", wanted.name, names_of(supply.wheels));
    return supply;
  }
  const std::string ref = wanted.ref();
  supply.wheels =
      wheels_from_earlier_builds(LocalBuild::family(wanted, ref, destination), wanted, destination);
  if (!supply.wheels.empty()) {
    print_result("{}: take {} from an earlier build", wanted.name, names_of(supply.wheels));
    return supply;
  }
  if (!index.empty() && wanted.recipe == nullptr) {
    warn(
        "{} will come from the default package index, where that name may be another project than on --index",
        wanted.name);
  }
  print_result("{}: {}", wanted.name, supply.build.emplace(wanted, ref, destination).describe());
  return supply;
}

/// By name, so that two processes take their locks in the same order.
std::map<std::string, Wanted> parse_packages(const std::vector<std::string>& words) {
  std::map<std::string, Wanted> all;
  for (const std::string& word : words) {
    const Wanted wanted = Wanted::parse(word);
    if (all.emplace(wanted.name, wanted).first->second.version != wanted.version) {
      throw UsageError("{} is named twice, with different versions; keep one", wanted.name);
    }
  }
  return all;
}

}  // namespace

void install_packages(const InstallRequest& request) {
  const std::map<std::string, Wanted> packages = parse_packages(request.packages);
  const Destination destination(request.python, request.gpu_archs);
  print_result("for {}: {}", destination.python().program.string(), destination.describe());

  const TemporaryFolder scratch;
  std::vector<Supply> supplies = collect(packages, [&](const auto& package) {
    return find_supply(package.second, destination, request.index, scratch.path());
  });
  if (request.is_dry_run) {
    return;
  }
  std::vector<fs::path> wheels;
  for (Supply& supply : supplies) {
    if (supply.build) {
      supply.wheels = supply.build->run();
      if (const auto obstacle = first_obstacle(supply.wheels, supply.wanted, destination)) {
        throw Error("{} was built, but will not work here: {}", supply.wanted.name,
                    message_with_page(*obstacle));
      }
    }
    std::ranges::copy(supply.wheels, std::back_inserter(wheels));
  }
  // All at once, so that one which requires another does not get it from the package index.
  destination.install(wheels);
  print_result("installed {}", names_of(wheels));
  for (const Supply& supply : supplies) {
    for (const std::string& module : supply.wanted.imports(supply.wheels)) {
      destination.import_module(module);
    }
    if (const Recipe* recipe = supply.wanted.recipe) {
      note("no kernel has been run; to try it, on a GPU if you can: wheelhouse recipes --usage {} | {} -",
           recipe->name, shell_word(destination.python().program.native()));
    }
  }
}

}  // namespace wheelhouse
