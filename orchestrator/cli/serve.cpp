#include <unistd.h>

#include "cli/command.hpp"
#include "index/layout.hpp"
#include "os/console.hpp"
#include "os/text.hpp"
#include "site/access_token.hpp"
#include "store/s3/bucket.hpp"
#include "store/store_url.hpp"

namespace wheelhouse {
namespace {

fs::path default_site(const GlobalOptions& global) {
  return global.find_config_file().value_or(fs::path()).parent_path() / ".wheelhouse/site";
}

SiteServer::Responder responder_for(const StoreUrl& site) {
  if (site.kind == StoreUrl::Kind::s3) {
    const auto bucket = std::make_shared<Bucket>(site.place);
    if (bucket->get(fs::path(kSimpleFolder) / kHtmlPage)) {
      return [bucket](const SiteRequest& request) { return reply_from_bucket(*bucket, request); };
    }
  } else if (std::error_code absent; fs::is_directory(fs::path(site.place) / kSimpleFolder, absent)) {
    return [folder = fs::path(site.place)](const SiteRequest& request) {
      return reply_from_site(folder, request);
    };
  }
  throw Error("there is no site in {0}; write one with `wheelhouse index --out {0}`", site.name());
}

Action declare_serve(Options& options) {
  const auto& folder = options.text(
      "site", "URL_OR_DIR",
      "The site, which may be s3://BUCKET/PREFIX (default: .wheelhouse/site, beside versions.yaml)");
  const auto& host =
      options.text("--host", "ADDRESS", "Where to listen; 0.0.0.0 lets other machines in", "127.0.0.1");
  const auto& port_text = options.text("--port", "PORT", "The port; 0 takes any free one", "8080");
  const auto& token_file = options.text("--token-file", "FILE",
                                        "Answer only those who send the token in this file, as a password");
  options.example("", "Serve what `up` wrote, to this machine");
  options.example("site --host 0.0.0.0 --port 8000", "Serve a site to the network");

  return [&](const GlobalOptions& global) -> int {
    const auto port = parse_unsigned(port_text);
    if (!port || *port > UINT16_MAX) {
      throw UsageError("--port takes a number from 0 to 65535, not '{}'", port_text);
    }
    const StoreUrl site =
        folder.empty() ? StoreUrl{.place = default_site(global)} : StoreUrl::parse_site(folder);
    if (site.kind == StoreUrl::Kind::s3 && token_file.empty()) {
      throw UsageError("serving a bucket lends its credentials to every client, so it needs --token-file");
    }
    const SiteServer::Responder respond = responder_for(site);
    const SiteServer server(token_file.empty() ? respond : asking_for_token(token_file, respond), host,
                            static_cast<uint16_t>(*port));
    print_result(server.url());
    note(
        "serving {0} until Ctrl-C. pip's index is {1}{2}/, and the page at {1} has the command for each "
        "torch",
        site.name(), server.url(), kSimpleFolder);
    while (true) {
      pause();
    }
  };
}

const Registration kServe(100, "serve", declare_serve, "Serve a site to pip and uv");

}  // namespace
}  // namespace wheelhouse
