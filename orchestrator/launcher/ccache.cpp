#include "launcher/ccache.hpp"

#include <unistd.h>

#include "launcher/journal.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"

namespace wheelhouse {
namespace {

/// All that changes an object and is neither an argument nor a file that the compiler lists.
std::string hidden_inputs(const LaunchSettings& settings) {
  std::string inputs = settings.toolchain;
  for (const char* name :
       {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS", "NVCC_CCBIN", "CUDAFE_FLAGS", "PTXAS_FLAGS"}) {
    inputs += "\n" + environment_variable(name).value_or("");
  }
  return sha256_of(inputs).substr(0, 32);
}

}  // namespace

std::optional<Process> through_ccache(const CompileCommand& command, const LaunchSettings& settings) {
  const auto program = ccache_program(settings);
  if (!program) {
    return std::nullopt;
  }
  Process process{command.listing_headers(settings.folder() / fmt::format("{}.d", getpid()))};
  process.arguments.insert(process.arguments.begin(), *program);

  Environment& environment = process.environment;
  for (const char* name : {"CCACHE_NODEPEND", "CCACHE_NODIRECT", "CCACHE_HASHDIR", "CCACHE_NOSTATS"}) {
    environment.erase(name);
  }
  // The key is the arguments and the content of every header. By default it would be the output of
  // `nvcc -E`, which takes time and shows only one of the several passes that nvcc makes over a file.
  environment["CCACHE_DEPEND"] = "1";
  environment["CCACHE_DIRECT"] = "1";
  environment["CCACHE_NAMESPACE"] = hidden_inputs(settings);
  environment["CCACHE_DIR"] = settings.store / "objects";
  environment["CCACHE_TEMPDIR"] = settings.folder() / "ccache";
  environment["CCACHE_BASEDIR"] = "";
  environment["CCACHE_NOHASHDIR"] = "1";
  // Every checkout and every runner's toolkit is new, so file times say nothing.
  environment["CCACHE_COMPILERCHECK"] = "content";
  environment["CCACHE_SLOPPINESS"] = "include_file_ctime,include_file_mtime";
  // ccache would split a path at its spaces.
  environment["CCACHE_PREFIX"] = "wheelhouse-admit";
  environment["PATH"] += ":" + (settings.folder() / "admit").string();
  environment["CCACHE_STATSLOG"] =
      Journal(settings.folder())
          .file(command.is_cuda ? Journal::Topic::cuda_lookups : Journal::Topic::host_lookups);
  return process;
}

CacheLookups CacheLookups::count(const std::vector<std::string>& log) {
  CacheLookups lookups;
  for (const std::string& line : log) {
    if (line.ends_with("_cache_hit")) {
      ++lookups.hits;
    } else if (line == "cache_miss" || line == "recache") {
      ++lookups.stored;
    } else if (!line.starts_with('#') && !contains(line, "_storage_") && !line.ends_with("_cache_miss") &&
               line != "compile_failed") {
      lookups.refusals.push_back(line);
    }
  }
  return lookups;
}

}  // namespace wheelhouse
