#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace wheelhouse {

/// Turns a program's output, in pieces of any size, into lines without colour codes.
class OutputLines {
 public:
  /// The lines that this piece completes, short of empty ones. Very long lines are cut.
  std::vector<std::string> add(std::string_view output);

 private:
  std::string line_;
  bool in_escape_ = false;
};

}  // namespace wheelhouse
