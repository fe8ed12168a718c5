#pragma once

#include <string>
#include <vector>

namespace wheelhouse::ep {

/// What a rank of an elastic buffer hands to a peer, so that the peer can reach it.
struct Card {
  int rank = 0;
  /// Words of the form name=value, on which the two must agree.
  std::string settings;
  std::string host;
  /// With which a rank of the same host can map the region.
  std::string memory;
  /// Of each endpoint. None if there is no network.
  std::vector<std::string> addresses;

  std::string to_bytes() const;
  /// InvalidArgument if they are not what `to_bytes` gave.
  static Card from_bytes(const std::string& bytes);
};

}  // namespace wheelhouse::ep
