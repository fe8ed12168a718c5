#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>
#include "os/error.hpp"

#include "matrix/row.hpp"

namespace wheelhouse {

/// Lets the other rows go on when one fails.
class Failures {
 public:
  /// Runs `work`, and reports its failure at once.
  void attempt(const Row& row, const std::function<void()>& work);
  void add(const Row& row, const std::runtime_error& error);
  /// If `required` has failed, so has `row`. Returns whether it has.
  bool block_if_failed(const Row& row, const Row& required);
  bool has(const Row& row) const { return failed_.contains(row.label()); }

  /// An Error that lists the rows that failed, if any did. It is Unfinished if all of theirs were.
  void throw_if_any() const;

 private:
  std::vector<std::string> rows_;
  std::set<std::string> failed_;
  std::set<std::string> messages_;
  bool only_unfinished_ = true;
};

/// A build ran out of time after adding to the compiler cache, so running it again gets further.
class Unfinished : public Error {
 public:
  using Error::Error;

  /// EX_TEMPFAIL.
  static constexpr int kExitStatus = 75;
};

}  // namespace wheelhouse
