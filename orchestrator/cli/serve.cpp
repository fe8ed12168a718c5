#include <unistd.h>

#include "cli/command.hpp"
#include "index/layout.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "site/server.hpp"

namespace wheelhouse {
namespace {

fs::path default_site(const GlobalOptions& global) {
  return global.find_config_file().value_or(fs::path()).parent_path() / ".wheelhouse/site";
}

Action declare_serve(Options& options) {
  const auto& folder =
      options.text("site", "DIR", "The site (default: .wheelhouse/site, beside versions.yaml)");
  const auto& host =
      options.text("--host", "ADDRESS", "Where to listen; 0.0.0.0 lets other machines in", "127.0.0.1");
  const auto& port_text = options.text("--port", "PORT", "The port; 0 takes any free one", "8080");
  options.example("", "Serve what `up` wrote, to this machine");
  options.example("site --host 0.0.0.0 --port 8000", "Serve a site to the network");

  return [&](const GlobalOptions& global) -> int {
    const auto port = parse_unsigned(port_text);
    if (!port || *port > UINT16_MAX) {
      throw UsageError("--port takes a number from 0 to 65535, not '{}'", port_text);
    }
    const fs::path site = folder.empty() ? default_site(global) : fs::path(folder);
    if (std::error_code absent; !fs::is_directory(site / kSimpleFolder, absent)) {
      throw Error("there is no site in {0}; write one with `wheelhouse index --out {0}`", display_path(site));
    }
    const SiteServer server(site, host, static_cast<uint16_t>(*port));
    print_result(server.url());
    note("serving {} until Ctrl-C; install with: pip install --extra-index-url {}{}/ PACKAGE",
         display_path(site), server.url(), kSimpleFolder);
    while (true) {
      pause();
    }
  };
}

const Registration kServe(100, "serve", declare_serve, "Serve a site to pip and uv");

}  // namespace
}  // namespace wheelhouse
