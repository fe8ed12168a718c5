#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// What Thrust and CUB put into names for that __CUDA_ARCH_LIST__, as in "_SM_800_900".
std::string mark_of_list(std::string_view arch_list);

/// Names that differ between two compiles of the same code, and change nothing in the output but themselves.
class VaryingNames {
 public:
  /// Of two that overlap, the longer comes first.
  void add(std::string name) { names_.push_back(std::move(name)); }

  /// With a numbered gap for each name.
  std::string taken_out(std::string text) const;
  std::string put_in(std::string text) const;

  /// Whether the PTX has one as data, as from __PRETTY_FUNCTION__, where no gap can be left.
  bool are_data_in(std::string_view ptx) const;

 private:
  std::vector<std::string> names_;
};

/// A call that nvcc makes of cicc, its front end, or of ptxas, its assembler.
struct StepCall {
  /// "compute_90" for the front end, "sm_90" for the assembler.
  std::string target;
  fs::path input;
  /// Those that later steps read. The PTX or the machine code comes first.
  std::vector<fs::path> outputs;
  /// A hash of the options and the input, without the `names`.
  std::string digest;
  VaryingNames names;
  /// Those of the names that are not temporary files, as one text.
  std::string symbols;

  /// `arguments` starts with the tool's name, and `arch_list` is __CUDA_ARCH_LIST__. Nothing if the tool may
  /// read or write a file that we do not know of.
  static std::optional<StepCall> parse(const std::vector<std::string>& arguments, std::string_view arch_list);
};

}  // namespace wheelhouse
