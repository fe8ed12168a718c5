#include "store/copy.hpp"

#include "cli/command.hpp"
#include "os/console.hpp"
#include "os/text.hpp"
#include "store/store_url.hpp"

namespace wheelhouse {
namespace {

Action declare_copy(Options& options) {
  const auto& from = options.text("from", "STORE", "A folder, github:OWNER/NAME or s3://BUCKET/PREFIX");
  const auto& to = options.text("to", "STORE", "Any of those; what it has already is left as it is");
  options.require("from");
  options.require("to");
  options.example(".wheelhouse/store backup", "Copy this repository's store to another folder");

  return [&](const GlobalOptions& /*global*/) {
    const std::unique_ptr<Store> source = StoreUrl::parse(from).open();
    const std::unique_ptr<Store> target = StoreUrl::parse(to).open();
    const size_t count = copy_store(*source, *target);
    note("added {} to {}, which now has every record of {}", count_of(count, "file"), target->name(),
         source->name());
    return 0;
  };
}

const Registration kCopy(125, "copy", declare_copy,
                         "Copy the wheels, records and yanks of one store to another");

}  // namespace
}  // namespace wheelhouse
