#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "toolchain/output_lines.hpp"

namespace wheelhouse {

/// Finds the cause of a failure in a build's output. The end of the output rarely has it: one compiler error
/// is followed by ninja's, setuptools' and pip's reports that their child failed.
class FirstError {
 public:
  void add(std::string_view output);

  /// The first of the most telling errors, else the last lines; each line indented and on a new line.
  std::string quotation();

 private:
  /// From the least telling to the most.
  enum class Kind { none, general, exception, compiler };

  static Kind kind_of(std::string_view line);

  OutputLines lines_;
  Kind kind_ = Kind::none;
  std::vector<std::string> quoted_;
  bool is_complete_ = false;
};

}  // namespace wheelhouse
