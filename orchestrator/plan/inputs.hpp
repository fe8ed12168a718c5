#pragma once

#include <string>
#include <vector>

#include "source/source.hpp"
#include "store/record.hpp"

namespace wheelhouse {

/// Says why another tool's wheels cannot serve their row. No row has it, so it never matches.
constexpr const char* kMismatchInput = "doubt";

// The start of the name of each input whose value is a hash. While the hash is not known, it is empty.
constexpr const char* kScriptInput = "script ";
constexpr const char* kPatchInput = "patch ";
constexpr const char* kFileInput = "input ";
constexpr const char* kRequirementInput = "build_requires ";

/// A row, and what was found out about its source and its files.
struct ResolvedRow {
  Row row;
  /// Without a revision if its remote was not asked.
  Source source;
  Inputs inputs;
  /// False if the builder's files could not be read.
  bool has_files = true;
  /// The hashes that older records hold for the shared scripts in `inputs`.
  Inputs whole_scripts;
  /// The rows of its `build_requires`.
  std::vector<std::string> required_ids;
  /// False for a row that is here only because a chosen one requires it.
  bool is_chosen = true;
  /// Set by `complete`.
  Fingerprint fingerprint;

  /// Takes whatever is not known to be as in `record`, which may be null.
  void complete(const Record* record);
  /// One phrase for each difference, such as "commit 1a2b -> 3c4d". What an older record does not cover is
  /// taken to have been as it is now.
  std::vector<std::string> changes_since(const Record& record) const;
  /// The record's inputs, with that assumption made.
  Inputs inputs_behind(const Record& record) const;
};

/// The inputs that versions.yaml itself states. Settings that change only how long a build takes are not.
Inputs inputs_of(const Row& row);
const char* source_input_name(SourceKind kind);

std::vector<std::string> describe_changes(const Inputs& before, const Inputs& after);

}  // namespace wheelhouse
