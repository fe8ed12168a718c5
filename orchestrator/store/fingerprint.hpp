#pragma once

#include <map>
#include <string>

#include "os/formatting.hpp"

namespace wheelhouse {

/// Everything that decides a wheel's content, by the names that `plan` reports.
using Inputs = std::map<std::string, std::string>;

/// The hash of a row's inputs.
class Fingerprint {
 public:
  Fingerprint() = default;
  explicit Fingerprint(std::string sha256) : sha256_(std::move(sha256)) {}
  static Fingerprint of(const Inputs& inputs);

  const std::string& text() const { return sha256_; }
  auto operator<=>(const Fingerprint&) const = default;

 private:
  std::string sha256_;
};

}  // namespace wheelhouse
