#include "store/fingerprint.hpp"

#include "os/sha256.hpp"

namespace wheelhouse {

Fingerprint Fingerprint::of(const Inputs& inputs) {
  Sha256 digest;
  for (const auto& [name, value] : inputs) {
    digest.update(fmt::format("{}:{}{}:{}", name.size(), name, value.size(), value));
  }
  return Fingerprint(digest.hex());
}

}  // namespace wheelhouse
