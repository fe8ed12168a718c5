#include "cli/command.hpp"
#include "cli/output.hpp"
#include "compat/outputs.hpp"
#include "config/load.hpp"
#include "host/interpreter.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

std::string python_on_path() {
  try {
    return major_minor(inspect_interpreter("python3").version);
  } catch (const Error& error) {
    throw Error("pass --python X.Y or --python all, as python3 gave no default: {}", error.what());
  }
}

Action declare_release_meta(Options& options) {
  auto& filter = options.keep<RowFilter>({.python = ""});
  options.option("--component", "COMPONENT", &filter.component, "Only this component");
  options.option("--python", "X.Y", &filter.python, "Only this Python, or all (default: that of python3)");
  options.option("--torch", "VERSION", &filter.torch, "Only this torch version");
  options.option("--cuda", "VERSION", &filter.cuda, "Only this CUDA version");
  const auto& github_output = options.flag("--github-output", "Also append matrix to $GITHUB_OUTPUT");
  options.accepts_prefixes = true;
  options.example("--component demo --python all", "Every release of one component");

  return [&](const GlobalOptions& global) {
    const Config config = load_config(global.config_file());
    if (filter.python.empty()) {
      filter.python = python_on_path();
    }
    const std::string records = release_records(config, select_releases(config, filter));
    print_json(records);
    if (github_output) {
      append_github_output(fmt::format("matrix={}\n", records));
    }
    return 0;
  };
}

const Registration kReleaseMeta(30, "release-meta", declare_release_meta,
                                "Print each release's tag, title, notes and manifest");

}  // namespace
}  // namespace wheelhouse
