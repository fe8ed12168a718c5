#include "cli/command.hpp"
#include "cli/output.hpp"
#include "compat/outputs.hpp"
#include "config/load.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string python_on_path() {
  try {
    const std::string printed =
        output_of({.arguments = {"python3", "-c", "import sys; print('%d.%d' % sys.version_info[:2])"}});
    return std::string(trim(printed));
  } catch (const Error& error) {
    throw Error("pass --python X.Y or --python all, as python3 gave no default: {}", error.what());
  }
}

class ReleaseMetaCommand : public Command {
 public:
  void declare(Options& options) override {
    options.option("--component", "COMPONENT", filter_.component, "Only this component");
    options.option("--python", "X.Y", filter_.python, "Only this Python, or all (default: that of python3)");
    options.option("--torch", "VERSION", filter_.torch, "Only this torch version");
    options.option("--cuda", "VERSION", filter_.cuda, "Only this CUDA version");
    options.flag("--github-output", github_output_, "Also append matrix to $GITHUB_OUTPUT");
    options.accepts_prefixes = true;
    options.example("--component demo --python all", "Every release of one component");
  }

  int run(const GlobalOptions& global) override {
    const Config config = load_config(global.config_file());
    if (filter_.python.empty()) {
      filter_.python = python_on_path();
    }
    const std::string records = release_records(config, select_releases(config, filter_));
    print_json(records);
    if (github_output_) {
      append_github_output(fmt::format("matrix={}\n", records));
    }
    return 0;
  }

 private:
  RowFilter filter_{.python = ""};
  bool github_output_ = false;
};

const Registration<ReleaseMetaCommand> kRegistration(30, "release-meta",
                                                     "Print each release's tag, title, notes and manifest");

}  // namespace
}  // namespace wheelhouse
