#pragma once

#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// What a build's launchers tell the build. Each topic is a file that any of them may add lines to.
class Journal {
 public:
  enum class Topic {
    /// The name of each file that shards would divide.
    divisible,
    /// The name of each file that was left to another shard.
    stood_in,
    /// A CompileCost for each file that a compiler finished.
    compiled,
    /// The name of each file that did not compile.
    failed,
    /// Names of files whose compiler was killed for memory: once, and again when it ran alone.
    retried,
    killed,
    /// The most memory that all compilers held together, during each compile.
    memory,
    /// Why ccache could not be installed.
    no_cache,
    /// ccache's own statistics logs.
    cuda_lookups,
    host_lookups,
    /// For each file whose targets were changed: the targets that were dropped, added, or made from other
    /// PTX.
    dropped,
    added,
    shared_ptx,
    /// The name of each file whose targets could not be changed.
    left_alone,
    /// A DeviceStep for each run of nvcc's front end or assembler, from the cache or not.
    device_steps,
    /// The same, for those that enforce_arch_list would have saved.
    unlisted_steps,
    /// A PtxComparison for each file and pair of GPUs.
    compared,
    /// Each flag that has a compiler use the instructions of this very CPU.
    native_cpu,
  };

  explicit Journal(fs::path folder) : folder_(std::move(folder)) {}

  void add(Topic topic, std::string_view line) const;
  std::vector<std::string> lines(Topic topic) const;
  fs::path file(Topic topic) const;

 private:
  fs::path folder_;
};

}  // namespace wheelhouse
