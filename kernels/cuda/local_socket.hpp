#pragma once

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

#include "core/error.hpp"

namespace wheelhouse::ep::cuda {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

/// A Unix socket in the abstract namespace, which only tells whether its other end is still there.
class LocalSocket {
 public:
  LocalSocket() : LocalSocket(socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0)) {}
  explicit LocalSocket(int descriptor) : descriptor_(descriptor) {}
  LocalSocket(const LocalSocket&) = delete;
  LocalSocket& operator=(const LocalSocket&) = delete;
  ~LocalSocket() {
    // Closing alone would not end the connection while a forked child has the descriptor too.
    if (process_ == getpid()) {
      shutdown(descriptor_, SHUT_RDWR);
    }
    close(descriptor_);
  }

  int descriptor() const { return descriptor_; }

  /// `call` is bind or connect.
  bool at(uint64_t name, int (*call)(int, const sockaddr*, socklen_t)) const {
    sockaddr_un address{.sun_family = AF_UNIX};
    text("wheelhouse-ep-", name).copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
    return call(descriptor_, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0;
  }

  bool has_ended() const {
    char byte = 0;
    return recv(descriptor_, &byte, 1, 0) >= 0 || errno == ECONNRESET;
  }

 private:
  int descriptor_;
  int process_ = getpid();
};

}  // namespace wheelhouse::ep::cuda
