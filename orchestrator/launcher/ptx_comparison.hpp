#pragma once

#include <string>
#include <vector>

#include "launcher/journal.hpp"
#include "launcher/stepwise_nvcc.hpp"

namespace wheelhouse {

/// One file's machine code for one GPU, made from its own PTX and from another GPU's.
struct PtxComparison {
  std::string file;
  /// "9.0 from 8.0".
  std::string pair;
  size_t kernels = 0;
  /// Each says where. None if the two are the same.
  std::vector<std::string> differences;

  /// Sorted by file.
  static std::vector<PtxComparison> read(const Journal& journal);
};

/// After `nvcc` has compiled a file without ptx_from: compiles it with ptx_from, and tells the journal how
/// the instructions, launch attributes, constants, initial values and shared memory compare.
void compare_machine_code(const CompileCommand& command, const StepwiseNvcc& nvcc,
                          const LaunchSettings& settings);

}  // namespace wheelhouse
