#include "jobs/refusing_proxy.hpp"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>

#include "net/http_url.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kMostRequests = 10;
constexpr std::string_view kRefusal =
    "HTTP/1.1 403 This build is offline\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

bool becomes_readable(const Descriptor& socket, int milliseconds) {
  pollfd waiting{socket.number(), POLLIN, 0};
  return poll(&waiting, 1, milliseconds) > 0;
}

}  // namespace

RefusingProxy::RefusingProxy() : listener_(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0), "a socket") {
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  auto* generic = reinterpret_cast<sockaddr*>(&address);
  if (bind(listener_.number(), generic, size) != 0 || listen(listener_.number(), SOMAXCONN) != 0 ||
      getsockname(listener_.number(), generic, &size) != 0) {
    throw_errno("listen on", "127.0.0.1");
  }
  port_ = ntohs(address.sin_port);
  server_ = std::jthread([this](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      if (becomes_readable(listener_, 50)) {
        refuse_one();
      }
    }
  });
}

void RefusingProxy::refuse_one() {
  const Descriptor client(accept4(listener_.number(), nullptr, nullptr, SOCK_CLOEXEC), "a socket");
  std::array<char, 8192> buffer{};
  const ssize_t size = client.is_open() && becomes_readable(client, 1000)
                           ? recv(client.number(), buffer.data(), buffer.size(), 0)
                           : 0;
  if (const auto words = split_words({buffer.data(), static_cast<size_t>(std::max<ssize_t>(size, 0))});
      words.size() > 1) {
    const std::string url = without_credentials((words[0] == "CONNECT" ? "https://" : "") +
                                                std::string(split_once(words[1], "?").first));
    const std::scoped_lock lock(mutex_);
    if (requests_.size() < kMostRequests && std::ranges::count(requests_, url) == 0) {
      requests_.push_back(url);
    }
  }
  send(client.number(), kRefusal.data(), kRefusal.size(), MSG_NOSIGNAL);
}

void RefusingProxy::attach(Environment& environment) const {
  for (const std::string name : {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}) {
    environment[name] = environment[to_lower(name)] = fmt::format("http://127.0.0.1:{}", port_);
  }
  environment["PIP_PROXY"] = environment["ALL_PROXY"];
  environment.erase("NO_PROXY");
  environment.erase("no_proxy");
}

std::vector<std::string> RefusingProxy::requests() {
  const std::scoped_lock lock(mutex_);
  return requests_;
}

}  // namespace wheelhouse
