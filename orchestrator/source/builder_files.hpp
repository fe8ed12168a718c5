#pragma once

#include <map>
#include <set>
#include <string>

#include "config/config.hpp"

namespace wheelhouse {

/// The files of the repository that a script names, and those that they name in turn. Nothing is run or
/// interpreted: any word that fits a file counts, since one too many costs a rebuild and one too few keeps a
/// stale wheel. docs/building.md has the rule. Paths are relative to the repository.
struct BuilderFiles {
  BuilderFiles(const Config& config, const fs::path& script);

  /// The script itself included.
  std::set<fs::path> files;
  /// For the shared scripts among them, the digest of the parts that are used.
  std::map<fs::path, std::string> digests;
};

/// The files that the words of one line of `script` name. `builder` is the script that was started.
std::set<fs::path> files_named_in(const Config& config, std::string_view line, const fs::path& script,
                                  const fs::path& builder);

}  // namespace wheelhouse
