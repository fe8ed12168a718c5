#include "cli/shared_options.hpp"
#include "cli/store_option.hpp"
#include "executor/pipeline.hpp"
#include "os/console.hpp"
#include "os/files.hpp"

namespace wheelhouse {
namespace {

class Build : public Command {
 public:
  void declare(Options& options) override {
    options.option("--out", "DIR", out_, "Also put each row's wheels and build.json in DIR/<row>/");
    options.flag("--force", options_.force, "Build even what this machine has built already");
    options.option("--shard", "I/N", shard_,
                   "Only compile share I of N into the compiler cache; make no wheel");
    options.option("--cache-in", "DIR", options_.compile.cache_in,
                   "First add what other jobs left with --cache-out");
    options.option("--cache-out", "DIR", options_.compile.cache_out,
                   "Copy the objects that were made or used to DIR");
    options.option("--revision", "ID", options_.revision, "Build this commit (or source sha256), as planned");
    options.option("--fingerprint", "HASH", fingerprint_, "Fail unless the row has this fingerprint");
    store_.declare(options, "Where to look for the wheels of other components that a row needs");
    declare_row_filter(options, filter_);
    options.example("--component demo --python 3.12 --out built",
                    "Build one component for one Python, and keep the result in built/");
  }

  int run(const GlobalOptions& global) override {
    if (!shard_.empty()) {
      options_.compile.shard = Shard::parse(shard_);
    }
    const Config config = load_config(global.config_file());
    if (!out_.empty()) {
      make_folders(out_);  // Better to fail now than in five hours.
    }
    if (!options_.compile.cache_out.empty()) {
      make_folders(options_.compile.cache_out);
    }
    options_.fingerprint = Fingerprint(fingerprint_);
    const std::unique_ptr<Store> store = store_.open(config);
    Pipeline pipeline(config, *store);
    for (const auto& [row, built] : pipeline.build(select_rows(config, filter_), options_)) {
      const Built result = out_.empty() ? built : Built::save(out_, row, built.record, built.folder);
      for (const fs::path& wheel : result.wheels()) {
        print_result(display_path(wheel));
      }
    }
    pipeline.finish();
    return 0;
  }

 private:
  std::string out_;
  std::string shard_;
  std::string fingerprint_;
  StoreOption store_;
  BuildOptions options_;
  RowFilter filter_;
};

const Registration<Build> kBuild(50, "build", "Build and audit the rows that this host can build");

}  // namespace
}  // namespace wheelhouse
