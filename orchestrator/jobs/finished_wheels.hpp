#pragma once

#include "store/record.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {

/// Takes what a builder left: audits it against the toolchain, removes any run path into the cache, and gives
/// it the row's manylinux tag if the audit proves that. The files stay in their folder.
std::vector<RecordedWheel> finish_wheels(const Config& config, const Row& row,
                                         const std::vector<fs::path>& wheels, const Toolchain& toolchain,
                                         Progress& progress);

}  // namespace wheelhouse
