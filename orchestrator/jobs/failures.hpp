#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "matrix/row.hpp"

namespace wheelhouse {

/// Lets the other rows go on when one fails.
class Failures {
 public:
  /// Runs `work`. If it fails, reports that at once and returns false.
  bool attempt(const Row& row, const std::function<void()>& work);

  /// An Error that lists the rows that failed, if any did. It is Unfinished if all of theirs were.
  void throw_if_any() const;

 private:
  std::vector<std::string> rows_;
  std::set<std::string> failed_;
  std::set<std::string> messages_;
  bool only_unfinished_ = true;
};

}  // namespace wheelhouse
