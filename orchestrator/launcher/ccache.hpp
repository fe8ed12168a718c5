#pragma once

#include <optional>
#include "launcher/launch_settings.hpp"

#include "launcher/compile_command.hpp"
#include "os/process.hpp"

namespace wheelhouse {

// ccache and not sccache, which runs the preprocessor even for a hit, and compiles in a server, where one
// file's memory is hard to tell from the others'.

/// The command with ccache in front, which calls the launcher back on a miss. The first call installs ccache.
/// Nothing if that fails; the journal then has the reason.
std::optional<Process> through_ccache(const CompileCommand& command, const LaunchSettings& settings);

/// What ccache did with one kind of file.
struct CacheLookups {
  size_t hits = 0;
  /// Compiled, and now in the cache.
  size_t stored = 0;
  /// ccache's word for each call that it could not cache.
  std::vector<std::string> refusals;

  /// From the lines of ccache's statistics log.
  static CacheLookups count(const std::vector<std::string>& log);

  size_t total() const { return hits + stored + refusals.size(); }
};

fs::path ccache_folder();
/// Installs it there, unless it is. `before` is called with the lock held, if there is something to install.
void install_ccache(const std::function<void()>& before = [] {});
/// The pinned ccache, installed into the cache folder on first use. If that fails, the journal says why, and
/// the rest of the build does not try again.
std::optional<fs::path> ccache_program(const LaunchSettings& settings);

}  // namespace wheelhouse
