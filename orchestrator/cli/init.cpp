#include "maintain/init.hpp"

#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "config/values.hpp"
#include "os/console.hpp"

namespace wheelhouse {
namespace {

Action declare_init(Options& options) {
  auto& request = options.keep<InitRequest>();
  const auto& folder = options.text("folder", "DIR", "Where to make it (default: the current folder)");
  options.option("--python", "X.Y", &request.python, "The matrix's Python, in place of this machine's");
  options.option("--cuda", "VERSION", &request.cuda, "Its CUDA");
  options.option("--torch", "VERSION", &request.torch, "Its torch");
  options.example("my-wheels --cuda 13.0.2 --torch 2.11.0",
                  "Start a repository in my-wheels/, for this CUDA and torch");

  return [&](const GlobalOptions& global) {
    if (!folder.empty() && !global.config.empty()) {
      throw UsageError("a folder and --config both say where the repository goes; give one");
    }
    check_option("--python", request.python, values::python_version);
    check_option("--cuda", request.cuda, values::cuda_version);
    check_option("--torch", request.torch, values::torch_version);
    const fs::path file =
        global.config.empty() ? fs::path(folder) / "versions.yaml" : fs::path(global.config);
    Table table;
    for (const auto& [key, value, reason] : init_repository(file, request)) {
      table.push_back({key, value, reason});
    }
    print_result("\nthe matrix has one entry:");
    print_table(table, "  ");
    print_result(
        "\nnext: wheelhouse add NAME, for one that `wheelhouse recipes` lists; or with --url, --sdist or "
        "--path");
    return 0;
  };
}

const Registration kInit(170, "init", declare_init, "Start a repository, with this machine's matrix");

}  // namespace
}  // namespace wheelhouse
