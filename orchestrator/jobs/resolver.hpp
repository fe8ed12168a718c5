#pragma once

#include "jobs/failures.hpp"
#include "plan/inputs.hpp"
#include "source/once_each.hpp"

namespace wheelhouse {

/// Which revision of a source counts. A folder of this repository is always read.
struct SourceRule {
  /// Where this says no, the planner takes the source to be where the row's last build found it.
  std::function<bool(const Row&)> asks_remote = [](const Row&) { return true; };
  /// If set, a chosen git source is taken there, wherever its ref is by now. Any other must still be there.
  std::string revision;

  static SourceRule offline() {
    return {[](const Row&) { return false; }};
  }
};

/// Reads what the planner needs to know of rows: their sources, and their files in the repository.
class Resolver {
 public:
  explicit Resolver(const Config& config) : config_(config), sources_(config) {}

  /// The rows, and then all that they require. One for which that fails is reported and left out.
  std::vector<ResolvedRow> resolve(const std::vector<Row>& rows, Failures& failures,
                                   const SourceRule& rule = {});
  /// The same with no network and no failure: what cannot be read stays unknown.
  std::vector<ResolvedRow> resolve_what_is_here(const std::vector<Row>& rows);

  /// What has changed in the repository since a build of the row.
  std::vector<std::string> changes_since(const Record& build, const Row& row);
  /// Has the builders' files read again. Sources stay as they were found.
  void forget_files() { files_ = scripts_ = {}; }

  Sources& sources() { return sources_; }

 private:
  struct FileHashes {
    Inputs inputs;
    Inputs whole_scripts;
  };

  ResolvedRow start(const Row& row) const;
  void add_files(ResolvedRow& resolved);
  void add_source(ResolvedRow& resolved, const SourceRule& rule);
  FileHashes hash_scripts(const std::string& builder) const;

  const Config& config_;
  Sources sources_;
  /// By builder.
  OnceEach<FileHashes> scripts_;
  /// These two are by component and arch, as settings differ by nothing else.
  OnceEach<FileHashes> files_;
  OnceEach<Source> found_sources_;
};

}  // namespace wheelhouse
