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

/// --NAME and --no-NAME.
class Switch {
 public:
  explicit Switch(const char* name) : name_(name) {}

  void declare(Options& options, const std::string& help) {
    options.flag("--" + name_, on_, help);
    options.flag("--no-" + name_, off_, "The opposite");
  }

  std::optional<bool> value() const {
    if (on_ && off_) {
      throw UsageError("--{0} and --no-{0} contradict each other; give one", name_);
    }
    return on_ || off_ ? std::optional(on_) : std::nullopt;
  }

 private:
  std::string name_;
  bool on_ = false;
  bool off_ = false;
};

void print_new_rows(const std::vector<Row>& rows) {
  print_result(
      fmt::format("\n{}{}", count_of(rows.size(), "new row"), rows.empty() ? "" : ", with release tag:"));
  Table table;
  for (const Row& row : rows) {
    table.push_back({row.label(), row.release_tag});
  }
  print_table(table, "  ");
}

class AddCommand : public Command {
 public:
  void declare(Options& options) override {
    options.option("name", "NAME", request_.name,
                   "The new component. With no source, one that `wheelhouse recipes` lists");
    options.option("--url", "URL", request_.url, "Build it from this git repository");
    options.option("--sdist", "PROJECT", request_.sdist, "Build it from this project's source release");
    options.option("--path", "DIR", request_.path,
                   "Build it from this folder, or with --url from that folder of it");
    options.option("--ref", "REF", request_.ref,
                   "A tag, branch, commit or version (default: the recipe's, or the newest release)");
    options.option("--builder", "NAME", request_.builder,
                   "Use build_scripts/NAME.sh, and write it if it is missing");
    options.option("--package", "NAME", request_.overrides.wheel_packages, "A package that it makes");
    options.option("--gpus", "LIST", request_.overrides.gpu_list,
                   "Compute capabilities, such as \"8.0;9.0a\"");
    torch_.declare(options, "Its build needs torch");
    cuda_.declare(options, "Its build needs CUDA");
    portable_.declare(options, "Its wheels are py3-none-any");
    options.option("--python", "X.Y", python_, "Add no component, but this Python to the matrix");
    const std::string some_recipe = all_recipes().front().name;
    options.example(some_recipe + " --gpus 9.0", "From its recipe, for one GPU");
    options.example("demo --url https://example.invalid/demo.git", "The newest release of a git repository");
    options.example("demo --sdist demo --ref 1.2.0", "A source release from the package index");
    options.example("--python 3.13", "Build for one more Python");
  }

  int run(const GlobalOptions& global) override {
    request_.overrides.requires_torch = torch_.value();
    request_.overrides.requires_cuda = cuda_.value();
    request_.overrides.portable = portable_.value();
    if (!python_.empty()) {
      check_python_options();
      print_new_rows(add_python(global.config_file(), PythonVersion::parse(python_)));
      return 0;
    }
    check_component_options();
    const AddedComponent added = add_component(global.config_file(), request_);
    print_result(fmt::format("\nchosen for {}:", request_.name));
    print_table(added.entry.choices, "  ");
    print_new_rows(added.rows);
    return 0;
  }

 private:
  void check_python_options() const {
    const AddRequest& given = request_;
    const EntryOverrides& overrides = given.overrides;
    if (given.has_source() || !(given.name + given.ref + given.builder + overrides.gpu_list).empty() ||
        !overrides.wheel_packages.empty() || overrides.requires_torch || overrides.requires_cuda ||
        overrides.portable) {
      throw UsageError(
          "--python adds to the matrix, and goes with no other option; add a component separately");
    }
    check_option("--python", python_, values::python_version);
  }

  void check_component_options() const {
    if (request_.name.empty()) {
      throw UsageError("name the new component, or give --python; see `wheelhouse add --help`");
    }
    if (!request_.has_source() && find_recipe(request_.name) == nullptr) {
      throw UsageError(
          "there is no recipe for '{}'; {}\n  Without a recipe, say where the source is, with one of --url, "
          "--sdist and --path",
          request_.name, advise_on_recipe(request_.name));
    }
    if (!request_.sdist.empty() && !(request_.url + request_.path).empty()) {
      throw UsageError("say where the source of {} is, with one of --url, --sdist and --path", request_.name);
    }
    if (request_.overrides.requires_cuda == false && !request_.overrides.gpu_list.empty()) {
      throw UsageError("--gpus and --no-requires-cuda contradict each other; give one");
    }
    if (!request_.url.empty()) {
      check_option("--path", request_.path, values::inner_path);
    }
    check_option("--sdist", request_.sdist, values::package_name);
    check_option("--ref", request_.ref, values::line);
    check_option("--builder", request_.builder, values::builder_name);
    check_option("--gpus", request_.overrides.gpu_list, parse_gpu_list);
    for (const std::string& package : request_.overrides.wheel_packages) {
      check_option("--package", package, values::package_name);
    }
  }

  AddRequest request_;
  std::string python_;
  Switch torch_{"requires-torch"};
  Switch cuda_{"requires-cuda"};
  Switch portable_{"portable"};
};

const Registration<AddCommand> kRegistration(180, "add", "Add a component with its builder, or a Python");

}  // namespace
}  // namespace wheelhouse
