#include "site/server.hpp"

#include <fcntl.h>
#include <microhttpd.h>
#include <netdb.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "os/text.hpp"

namespace wheelhouse {
namespace {

// Each thread has many connections, and the kernel sends the files, so a download costs little memory.
constexpr unsigned kThreads = 4;
constexpr unsigned kMaxConnections = 4096;
constexpr unsigned kIdleSeconds = 300;

std::string authority(const std::string& host, std::string_view port) {
  return contains(host, ":") ? fmt::format("[{}]:{}", host, port) : fmt::format("{}:{}", host, port);
}

Descriptor listen_on(const std::string& host, const std::string& port) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int failure = getaddrinfo(host.c_str(), port.c_str(), &hints, &found); failure != 0) {
    throw Error("cannot listen on {}: {}; give --host an address of this machine", host,
                gai_strerror(failure));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int cause = 0;
  for (const addrinfo* address = found; address != nullptr && cause != EADDRINUSE;
       address = address->ai_next) {
    Descriptor listener(socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), host);
    const int on = 1;
    if (listener.is_open() && setsockopt(listener.number(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
        bind(listener.number(), address->ai_addr, address->ai_addrlen) == 0 &&
        listen(listener.number(), SOMAXCONN) == 0) {
      return listener;
    }
    cause = errno;
  }
  throw Error("cannot listen on {}: {}; {}", authority(host, port), std::generic_category().message(cause),
              cause == EADDRINUSE || cause == EACCES ? "choose another --port, or 0 for any free one"
                                                     : "give --host an address of this machine");
}

std::string port_of(const Descriptor& listener) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXSERV> port{};
  if (getsockname(listener.number(), address, &size) != 0 ||
      getnameinfo(address, size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV) != 0) {
    throw Error("cannot learn which port the server has");
  }
  return port.data();
}

/// A download takes two descriptors, and the usual soft limit is 1,024.
void allow_many_open_files() {
  if (rlimit limit{}; getrlimit(RLIMIT_NOFILE, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
  }
}

MHD_Result send_reply(MHD_Connection* connection, SiteReply reply) {
  MHD_Response* response = nullptr;
  if (reply.file.is_open()) {
    // The library wants a blocking descriptor.
    fcntl(reply.file.number(), F_SETFL, 0);
    response =
        MHD_create_response_from_fd_at_offset64(reply.part.length, reply.file.number(), reply.part.offset);
  } else {
    response = MHD_create_response_from_buffer(reply.text.size(), reply.text.data(), MHD_RESPMEM_MUST_COPY);
  }
  if (response == nullptr) {
    return MHD_NO;
  }
  reply.file.release();
  for (const auto& [name, value] : reply.headers) {
    MHD_add_response_header(response, name.c_str(), value.c_str());
  }
  const MHD_Result queued = MHD_queue_response(connection, reply.status, response);
  MHD_destroy_response(response);
  return queued;
}

MHD_Result answer(void* respond, MHD_Connection* connection, const char* path, const char* method,
                  const char* /*version*/, const char* /*body*/, size_t* body_size, void** request_state) {
  // The first call brings the headers, and any next ones the body. A reply before the last call would close
  // the connection.
  if (*request_state == nullptr || *body_size != 0) {
    *request_state = respond;
    *body_size = 0;
    return MHD_YES;
  }
  const auto header = [&](const char* name) {
    const char* value = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
    return value == nullptr ? "" : value;
  };
  const SiteRequest request{method,
                            path,
                            header("Accept"),
                            header("Range"),
                            header("If-Range"),
                            header("If-None-Match"),
                            header("Authorization")};
  return send_reply(connection, (*static_cast<const SiteServer::Responder*>(respond))(request));
}

/// The library would decode the whole path at once, and so turn %2F into a separator.
size_t leave_encoded(void* /*context*/, MHD_Connection* /*connection*/, char* text) {
  return std::strlen(text);
}

}  // namespace

SiteServer::SiteServer(Responder respond, const std::string& host, uint16_t port)
    : respond_(std::move(respond)), daemon_(nullptr, MHD_stop_daemon) {
  Descriptor listener = listen_on(host, std::to_string(port));
  url_ = fmt::format("http://{}/", authority(host, port_of(listener)));
  allow_many_open_files();
  // Otherwise a client that hangs up could end the process.
  std::signal(SIGPIPE, SIG_IGN);
  // clang-format off
  daemon_.reset(MHD_start_daemon(MHD_USE_AUTO_INTERNAL_THREAD, 0, nullptr, nullptr, answer, &respond_,
                                 MHD_OPTION_LISTEN_SOCKET, listener.release(),
                                 MHD_OPTION_THREAD_POOL_SIZE, kThreads,
                                 MHD_OPTION_CONNECTION_LIMIT, kMaxConnections,
                                 MHD_OPTION_CONNECTION_TIMEOUT, kIdleSeconds,
                                 MHD_OPTION_UNESCAPE_CALLBACK, leave_encoded, nullptr,
                                 MHD_OPTION_END));
  // clang-format on
  if (!daemon_) {
    throw Error("cannot start a server at {}; check the limits on threads and open files", url_);
  }
}

}  // namespace wheelhouse
