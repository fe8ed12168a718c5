#pragma once

#include <mutex>
#include <thread>
#include <vector>

#include "os/descriptor.hpp"
#include "os/environment.hpp"

namespace wheelhouse {

/// An HTTP proxy on loopback that refuses every request. An offline builder then fails at once where a
/// firewall would let it hang, and we learn what it wanted.
class RefusingProxy {
 public:
  RefusingProxy();

  /// Makes it the proxy of a program with this environment.
  void attach(Environment& environment) const;
  /// Each URL that was asked for, once. Of an https URL a proxy is told only the host and port.
  std::vector<std::string> requests();

 private:
  void refuse_one();

  Descriptor listener_;
  int port_ = 0;
  std::mutex mutex_;
  std::vector<std::string> requests_;
  std::jthread server_;
};

}  // namespace wheelhouse
