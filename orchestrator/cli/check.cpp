#include "source/check.hpp"

#include "cli/command.hpp"
#include "config/load.hpp"
#include "matrix/row.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

Action declare_check(Options& options) {
  options.example("", "Check the nearest versions.yaml");

  return [](const GlobalOptions& global) {
    const Config config = load_config(global.config_file(), check_named_files);
    for (const std::string& warning : find_warnings(config)) {
      warn(warning);
    }
    print_result("{} is valid: {}, {}", display_path(config.file),
                 count_of(config.components.size(), "component"), count_of(all_rows(config).size(), "row"));
    return 0;
  };
}

const Registration kCheck(10, "check", declare_check, "Validate versions.yaml and the files that it names");

}  // namespace
}  // namespace wheelhouse
