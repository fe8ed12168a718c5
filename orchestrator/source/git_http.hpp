#pragma once

#include <exception>
#include <string>

#include "net/http.hpp"
#include "source/libgit.hpp"

namespace wheelhouse {

/// Carries libgit2's HTTP traffic through HttpClient. libgit2's own client can wait for ever on a stalled
/// connection, and knows neither SOCKS proxies, ~/.netrc nor the certificate variables.
class GitHttp {
 public:
  /// Packs pass through a nameless file in `spool_folder`.
  GitHttp(const GitConfig& config, fs::path spool_folder);

  /// This object must outlive the transport.
  int make_transport(git_transport** transport, git_remote* remote);
  /// Throws what made the transport fail, if anything did; exceptions cannot cross libgit2.
  void rethrow_failure() const;

 private:
  struct Stream;
  struct Subtransport;

  std::string list_refs(const std::string& url);
  Descriptor upload_pack(std::string wants);

  HttpClient client_;
  /// What all requests share. Its URL is the repository's, after redirects.
  HttpRequest base_;
  fs::path spool_folder_;
  std::exception_ptr failure_;
};

}  // namespace wheelhouse
