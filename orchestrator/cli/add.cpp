#include "cli/command.hpp"
#include "cli/output.hpp"
#include "cli/shared_options.hpp"
#include "config/values.hpp"
#include "maintain/add_component.hpp"
#include "maintain/add_python.hpp"
#include "maintain/recipe.hpp"
#include "os/console.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// --NAME and --no-NAME. The result tells which was given, if any.
auto declare_switch(Options& options, const std::string& name, const std::string& help) {
  return [name, &on = options.flag("--" + name, help), &off = options.flag("--no-" + name, "The opposite")] {
    if (on && off) {
      throw UsageError("--{0} and --no-{0} contradict each other; give one", name);
    }
    return on || off ? std::optional(on) : std::nullopt;
  };
}

void print_new_rows(const std::vector<Row>& rows) {
  print_result("\n{}{}", count_of(rows.size(), "new row"), rows.empty() ? "" : ", with release tag:");
  Table table;
  for (const Row& row : rows) {
    table.push_back({row.label(), row.release_tag});
  }
  print_table(table, "  ");
}

void check_python_options(const AddRequest& given, const std::string& python) {
  const EntryOverrides& overrides = given.overrides;
  if (given.has_source() || !(given.name + given.ref + given.builder + overrides.gpu_list).empty() ||
      !overrides.wheel_packages.empty() || overrides.requires_torch || overrides.requires_cuda ||
      overrides.portable) {
    throw UsageError(
        "--python adds to the matrix, and goes with no other option; add a component separately");
  }
  check_option("--python", python, values::python_version);
}

void check_component_options(const AddRequest& request) {
  if (request.name.empty()) {
    throw UsageError("name the new component, or give --python; see `wheelhouse add --help`");
  }
  if (!request.has_source() && find_recipe(request.name) == nullptr) {
    throw UsageError(
        "there is no recipe for '{}'; {}\n  Without a recipe, say where the source is, with one of --url, "
        "--sdist and --path",
        request.name, advise_on_recipe(request.name));
  }
  if (!request.sdist.empty() && !(request.url + request.path).empty()) {
    throw UsageError("say where the source of {} is, with one of --url, --sdist and --path", request.name);
  }
  if (request.overrides.requires_cuda == false && !request.overrides.gpu_list.empty()) {
    throw UsageError("--gpus and --no-requires-cuda contradict each other; give one");
  }
  if (!request.url.empty()) {
    check_option("--path", request.path, values::inner_path);
  }
  check_option("--sdist", request.sdist, values::package_name);
  check_option("--ref", request.ref, values::line);
  check_option("--builder", request.builder, values::builder_name);
  check_option("--gpus", request.overrides.gpu_list, parse_gpu_list);
  for (const std::string& package : request.overrides.wheel_packages) {
    check_option("--package", package, values::package_name);
  }
}

Action declare_add(Options& options) {
  auto& request = options.keep<AddRequest>();
  options.option("name", "NAME", &request.name,
                 "The new component. With no source, one that `wheelhouse recipes` lists");
  options.option("--url", "URL", &request.url, "Build it from this git repository");
  options.option("--sdist", "PROJECT", &request.sdist, "Build it from this project's source release");
  options.option("--path", "DIR", &request.path,
                 "Build it from this folder, or with --url from that folder of it");
  options.option("--ref", "REF", &request.ref,
                 "A tag, branch, commit or version (default: the recipe's, or the newest release)");
  options.option("--builder", "NAME", &request.builder,
                 "Use build_scripts/NAME.sh, and write it if it is missing");
  options.option("--package", "NAME", &request.overrides.wheel_packages, "A package that it makes");
  options.option("--gpus", "LIST", &request.overrides.gpu_list, "Compute capabilities, such as \"8.0;9.0a\"");
  const auto torch = declare_switch(options, "requires-torch", "Its build needs torch");
  const auto cuda = declare_switch(options, "requires-cuda", "Its build needs CUDA");
  const auto portable = declare_switch(options, "portable", "Its wheels are py3-none-any");
  const auto& python = options.text("--python", "X.Y", "Add no component, but this Python to the matrix");
  const std::string some_recipe = all_recipes().front().name;
  options.example(some_recipe + " --gpus 9.0", "From its recipe, for one GPU");
  options.example("demo --url https://example.invalid/demo.git", "The newest release of a git repository");
  options.example("demo --sdist demo --ref 1.2.0", "A source release from the package index");
  options.example("--python 3.13", "Build for one more Python");

  return [&, torch, cuda, portable](const GlobalOptions& global) {
    request.overrides.requires_torch = torch();
    request.overrides.requires_cuda = cuda();
    request.overrides.portable = portable();
    if (!python.empty()) {
      check_python_options(request, python);
      print_new_rows(add_python(global.config_file(), PythonVersion::parse(python)));
      return 0;
    }
    check_component_options(request);
    const AddedComponent added = add_component(global.config_file(), request);
    print_result("\nchosen for {}:", request.name);
    print_table(added.entry.choices, "  ");
    print_new_rows(added.rows);
    return 0;
  };
}

const Registration kAdd(180, "add", declare_add, "Add a component with its builder, or a Python");

}  // namespace
}  // namespace wheelhouse
