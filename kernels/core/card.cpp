#include "core/card.hpp"

#include <iomanip>
#include <sstream>

#include "core/error.hpp"

namespace wheelhouse::ep {

std::string Card::to_bytes() const {
  std::string bytes = text(rank, std::quoted(settings), std::quoted(host), std::quoted(memory));
  for (const std::string& address : addresses) {
    bytes += text(std::quoted(address));
  }
  return bytes;
}

Card Card::from_bytes(const std::string& bytes) {
  Card card;
  std::istringstream stream(bytes);
  stream >> card.rank >> std::quoted(card.settings) >> std::quoted(card.host) >> std::quoted(card.memory);
  for (std::string address; stream >> std::quoted(address);) {
    card.addresses.push_back(address);
  }
  if (card.to_bytes() != bytes) {
    throw InvalidArgument("what the peer has published is not the card of a wheelhouse-ep buffer");
  }
  return card;
}

}  // namespace wheelhouse::ep
