#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "matrix/row.hpp"

namespace wheelhouse {

enum class SourceKind { git, sdist, folder };

/// Exactly what a row is built from.
struct Source {
  SourceKind kind = SourceKind::git;
  /// For people and records, so without credentials: the remote, the project's name, or the folder.
  std::string origin;
  /// The commit (never a tag object), or the sha256 of the sdist or of the folders' content.
  std::string revision;
};

/// How much of a git source's past is needed. A wheel's version may depend on it; a shard makes no wheel.
enum class History { whole, none };

struct Checkout {
  /// Where the builder runs.
  fs::path component_folder;
  /// For SOURCE_DATE_EPOCH. The same source always gives the same time.
  int64_t timestamp = 0;
};

/// Which kind of source a row has. It reads nothing but .gitmodules.
SourceKind source_kind(const Config& config, const Row& row);

/// Finds and fetches sources. Each remote is asked once, so all rows of a run see the same commit.
/// For one thread at a time.
class Sources {
 public:
  explicit Sources(const Config& config);
  ~Sources();

  /// Downloads as little as it can. An unreachable remote or a missing ref is an Error. A full commit is
  /// not fetched, so only check_out finds that it is missing.
  Source resolve(const Row& row);

  /// Makes `destination`, which the caller has locked, hold exactly `source`, whatever it held before: with
  /// submodules and tags, and with the row's diffs applied unless the builder applies its own.
  Checkout check_out(const Row& row, const Source& source, const fs::path& destination,
                     History history = History::whole);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wheelhouse
