#include <unistd.h>

#include "cli/command.hpp"
#include "index/layout.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"
#include "site/server.hpp"

namespace wheelhouse {
namespace {

class Serve : public Command {
 public:
  void declare(Options& options) override {
    options.option("site", "DIR", site_, "The site (default: .wheelhouse/site, beside versions.yaml)");
    options.option("--host", "ADDRESS", host_, "Where to listen; 0.0.0.0 lets other machines in");
    options.option("--port", "PORT", port_, "The port; 0 takes any free one");
    options.example("", "Serve what `up` wrote, to this machine");
    options.example("site --host 0.0.0.0 --port 8000", "Serve a site to the network");
  }

  int run(const GlobalOptions& global) override {
    const auto port = parse_unsigned(port_);
    if (!port || *port > UINT16_MAX) {
      throw UsageError("--port takes a number from 0 to 65535, not '{}'", port_);
    }
    const fs::path site = site_.empty() ? default_site(global) : fs::path(site_);
    if (std::error_code absent; !fs::is_directory(site / kSimpleFolder, absent)) {
      throw Error("there is no site in {0}; write one with `wheelhouse index --out {0}`", display_path(site));
    }
    const SiteServer server(site, host_, static_cast<uint16_t>(*port));
    print_result(server.url());
    note(fmt::format("serving {} until Ctrl-C; install with: pip install --extra-index-url {}{}/ PACKAGE",
                     display_path(site), server.url(), kSimpleFolder));
    while (true) {
      pause();
    }
  }

 private:
  static fs::path default_site(const GlobalOptions& global) {
    return global.find_config_file().value_or(fs::path()).parent_path() / ".wheelhouse/site";
  }

  std::string site_;
  std::string host_ = "127.0.0.1";
  std::string port_ = "8080";
};

const Registration<Serve> kServe(100, "serve", "Serve a site to pip and uv");

}  // namespace
}  // namespace wheelhouse
