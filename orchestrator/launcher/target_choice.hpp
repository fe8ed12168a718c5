#pragma once

#include "launcher/compile_command.hpp"
#include "launcher/launch_settings.hpp"
#include "launcher/nvcc_targets.hpp"

namespace wheelhouse {

/// Those of `given` that the listed GPUs would load, and one more for each GPU that none of them serves.
/// Without a list, and for a file that is written for `a` or `f` targets only, just `given`.
NvccTargets targets_for_list(const NvccTargets& given, const GpuList& gpus);

/// Makes machine code from another GPU's PTX wherever that saves a run of the front end.
NvccTargets with_shared_ptx(const NvccTargets& given, const PtxSources& ptx_from);

/// Nothing unless the command is a call of nvcc whose targets are all in sight, and free to change.
std::optional<NvccCall> changeable_call(const CompileCommand& command);

/// The command with the row's enforce_arch_list and ptx_from applied. The journal is told what changed.
CompileCommand with_row_targets(const CompileCommand& command, const LaunchSettings& settings);

}  // namespace wheelhouse
