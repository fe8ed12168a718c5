#pragma once

#include "install/destination.hpp"
#include "install/wanted.hpp"
#include "jobs/built.hpp"
#include "maintain/add_component.hpp"
#include "os/file_lock.hpp"

namespace wheelhouse {

/// A build for one environment, in a repository of its own under the cache folder.
class LocalBuild {
 public:
  /// The folder of all builds of that ref for the destination's Python and torch, whatever their GPUs.
  static fs::path family(const Wanted& wanted, const std::string& ref, const Destination& destination);
  static std::vector<Built> finished_in(const fs::path& family);

  /// Writes the repository, as `init` and `add` would. Without a recipe, that downloads the source.
  LocalBuild(const Wanted& wanted, const std::string& ref, const Destination& destination);

  /// How it will be built, and about how long that takes.
  std::string describe() const;
  /// Builds and audits.
  std::vector<fs::path> run() const;

 private:
  void write_repository(const Wanted& wanted, const std::string& ref, const Destination& destination);

  fs::path root_;
  FileLock lock_;
  Config config_;
  bool has_recipe_;
  /// For one GPU. 0 if it is not known.
  double cpu_minutes_ = 0;
};

/// "about 5 minutes", for work that takes one core that long for one GPU.
std::string estimate_build_time(double cpu_minutes, size_t gpus, int compilers);

}  // namespace wheelhouse
