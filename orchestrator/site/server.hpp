#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "site/site_reply.hpp"

struct MHD_Daemon;

namespace wheelhouse {

/// Serves a site over HTTP, from threads of its own, for as long as it exists.
class SiteServer {
 public:
  using Responder = std::function<SiteReply(const SiteRequest&)>;

  /// Port 0 takes any free one.
  SiteServer(Responder respond, const std::string& host, uint16_t port);
  SiteServer(const SiteServer&) = delete;
  SiteServer& operator=(const SiteServer&) = delete;

  /// "http://127.0.0.1:8080/".
  const std::string& url() const { return url_; }

 private:
  Responder respond_;
  std::string url_;
  std::unique_ptr<MHD_Daemon, void (*)(MHD_Daemon*)> daemon_;
};

}  // namespace wheelhouse
