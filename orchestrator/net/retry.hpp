#pragma once

#include <chrono>
#include <functional>

#include "os/error.hpp"

namespace wheelhouse {

/// A failure that may not happen a second time: a cut connection, a stall, a busy server.
class TransientError : public Error {
 public:
  using Error::Error;
};

/// Runs `action` up to `attempts` times while it throws TransientError, each pause four times the one before.
void with_retries(const std::function<void()>& action,
                  std::chrono::milliseconds first_pause = std::chrono::milliseconds(300), int attempts = 4);

}  // namespace wheelhouse
