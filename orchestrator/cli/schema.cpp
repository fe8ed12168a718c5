#include "config/schema.hpp"
#include "cli/command.hpp"
#include "os/console.hpp"

namespace wheelhouse {
namespace {

Action declare_schema(Options& options) {
  options.example("> versions.schema.json", "Save it for an editor");

  return [](const GlobalOptions& /*global*/) {
    print_json(json_schema());
    return 0;
  };
}

const Registration kSchema(210, "schema", declare_schema, "Print the JSON Schema of versions.yaml");

}  // namespace
}  // namespace wheelhouse
