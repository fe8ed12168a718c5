#pragma once

#include <vector>

#include "plan/plan.hpp"
#include "store/publisher.hpp"

namespace wheelhouse {

/// Writes records and metadata files for what verl-wheelhouse left in one release, whose rows these are.
/// A row that matches gets its current fingerprint; no wheel is renamed or moved.
void adopt_release(const Config& config, const std::vector<ResolvedRow>& rows, Publisher& publisher);

/// The GPU code that the row asks for and an adopted record's wheels lack. Any other record passed the audit.
std::vector<GpuRequest> gpu_code_never_built(const Row& row, const Record& record);

/// Has a row built after all if verl-wheelhouse's wheels for it lack GPU code that it asks for. Those that
/// are not adopted yet are downloaded.
void check_legacy_gpu_code(std::vector<Step>& steps, Store& store);

}  // namespace wheelhouse
