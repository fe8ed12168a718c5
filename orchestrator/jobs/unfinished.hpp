#pragma once

#include "os/error.hpp"

namespace wheelhouse {

/// A build ran out of time after adding to the compiler cache, so running it again gets further.
class Unfinished : public Error {
 public:
  using Error::Error;

  /// EX_TEMPFAIL.
  static constexpr int kExitStatus = 75;
};

}  // namespace wheelhouse
