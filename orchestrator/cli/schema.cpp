#include "config/schema.hpp"
#include "cli/command.hpp"
#include "os/console.hpp"

namespace wheelhouse {
namespace {

class SchemaCommand : public Command {
 public:
  void declare(Options& options) override {
    options.example("> versions.schema.json", "Save it for an editor");
  }

  int run(const GlobalOptions& /*global*/) override {
    print_json(json_schema());
    return 0;
  }
};

const Registration<SchemaCommand> kRegistration(210, "schema", "Print the JSON Schema of versions.yaml");

}  // namespace
}  // namespace wheelhouse
