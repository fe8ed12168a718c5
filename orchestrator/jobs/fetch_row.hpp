#pragma once

#include "jobs/built.hpp"
#include "plan/inputs.hpp"

namespace wheelhouse {

/// Puts into the cache folder what an offline build of the row needs: its source, its toolchain, and the
/// packages that its builder and its project name, with `requirements` besides. It does not run the builder.
void fetch_row(const Config& config, const ResolvedRow& resolved, Sources& sources,
               const std::vector<std::string>& requirements = {});

/// The same for the packages that the wheels of a build and of its `siblings` depend on.
void fetch_dependencies(const Config& config, const Row& row, const Built& built,
                        const std::vector<Built>& siblings);
/// Whether that was done, so that whatever is still missing could not be installed with a network either.
bool has_fetched_dependencies(const Built& built);

/// The program and the cache that serve a row. Those of a login node are no use to a row for another CPU.
struct FetchingMachine {
  fs::path program;
  fs::path cache;

  static FetchingMachine this_one();
};

/// Leaves word in the repository's state folder that this machine has fetched the row.
void note_fetching_machine(const Config& config, const ResolvedRow& resolved);
/// Nothing if none has fetched the row as it is now.
std::optional<FetchingMachine> find_fetching_machine(const Config& config, const ResolvedRow& resolved);

}  // namespace wheelhouse
