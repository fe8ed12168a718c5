#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "executor/pipeline.hpp"
#include "host/offline.hpp"
#include "os/console.hpp"
#include "os/files.hpp"

namespace wheelhouse {
namespace {

Action declare_build(Options& options) {
  auto& build = options.keep<BuildOptions>();
  const auto& out = options.text("--out", "DIR", "Also put each row's wheels and build.json in DIR/<row>/");
  options.option("--force", "", &build.force, "Build even what this machine has built already");
  const auto& offline = options.flag("--offline", "Use no network, only what `fetch` has downloaded");
  const auto& shard_text =
      options.text("--shard", "I/N", "Only compile share I of N into the compiler cache; make no wheel");
  options.option("--cache-in", "DIR", &build.compile.cache_in,
                 "First add what other jobs left with --cache-out");
  options.option("--cache-out", "DIR", &build.compile.cache_out,
                 "Copy the objects that were made or used to DIR");
  options.option("--revision", "ID", &build.revision, "Build this commit (or source sha256), as planned");
  const auto& fingerprint = options.text("--fingerprint", "HASH", "Fail unless the row has this fingerprint");
  const auto& store_option =
      declare_store(options, "Where to look for the wheels of other components that a row needs");
  const auto& filter = declare_row_filter(options);
  options.example("--component demo --python 3.12 --out built",
                  "Build one component for one Python, and keep the result in built/");

  return [&](const GlobalOptions& global) {
    if (!shard_text.empty()) {
      build.compile.shard = Shard::parse(shard_text);
    }
    const Config config = load_config(global.config_file());
    if (!out.empty()) {
      make_folders(out);  // Better to fail now than in five hours.
    }
    if (!build.compile.cache_out.empty()) {
      make_folders(build.compile.cache_out);
    }
    build.fingerprint = Fingerprint(fingerprint);
    if (offline) {
      go_offline();
    }
    // `fetch` has put what the rows need of a remote store among this machine's builds.
    const bool is_out_of_reach =
        is_offline() && store_option.given().value_or(StoreUrl()).kind != StoreUrl::Kind::folder;
    const std::unique_ptr<Store> store = (is_out_of_reach ? StoreOption() : store_option).open(config);
    Pipeline pipeline(config, *store);
    for (const auto& [row, built] : pipeline.build(select_rows(config, filter), build)) {
      const Built result = out.empty() ? built : Built::save(out, row, built.record, built.folder);
      for (const fs::path& wheel : result.wheels()) {
        print_result(display_path(wheel));
      }
    }
    pipeline.finish();
    return 0;
  };
}

const Registration kBuild(50, "build", declare_build, "Build and audit the rows that this host can build");

}  // namespace
}  // namespace wheelhouse
