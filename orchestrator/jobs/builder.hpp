#pragma once

#include <vector>

#include "jobs/compilers.hpp"
#include "source/source.hpp"

namespace wheelhouse {

/// Runs the row's builder with an empty dist/, and returns the wheels that it left there, sorted.
/// A failure, a timeout or an empty dist/ is an Error that quotes the first real error of the output.
/// A timeout after progress is Unfinished. A shard or a comparison returns no wheels, and leaves none.
std::vector<fs::path> run_builder(const Config& config, const Row& row, const Checkout& checkout,
                                  const Toolchain& toolchain, Progress& progress,
                                  const CompileOptions& options);

}  // namespace wheelhouse
