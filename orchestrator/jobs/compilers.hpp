#pragma once

#include "launcher/compile_report.hpp"
#include "launcher/launch_settings.hpp"
#include "toolchain/toolchain.hpp"

namespace wheelhouse {

struct CompileOptions {
  Shard shard;
  /// Folders that other jobs left with `cache_out`. One that is missing is passed over.
  std::vector<std::string> cache_in;
  /// Gets the objects that the build made or used.
  std::string cache_out;
  /// Compare the machine code with and without the row's ptx_from.
  bool compares_ptx = false;

  bool makes_wheels() const { return !shard.is_partial() && !compares_ptx; }
};

/// The launcher, set up for one run of a row's builder.
class Compilers {
 public:
  Compilers(const Row& row, const Toolchain& toolchain, CompileOptions options);

  /// Puts the launcher in front of the compilers of a builder with this environment.
  void attach(Environment& environment);
  /// Ask after `attach`, which brings in what other jobs have measured.
  CompileHistory history() const { return CompileHistory(settings_.store); }
  /// To be called however the builder ended.
  CompileReport finish(bool succeeded) const;

 private:
  void export_cache(bool succeeded) const;

  CompileOptions options_;
  LaunchSettings settings_;
  fs::file_time_type before_import_;
  fs::file_time_type after_import_;
};

}  // namespace wheelhouse
