#pragma once

#include <string>
#include <vector>

#include "source/source.hpp"
#include "store/record.hpp"

namespace wheelhouse {

/// Says why wheels that verl-wheelhouse published cannot serve their row. No row has it, so it never matches.
constexpr const char* kDoubtInput = "doubt";

/// The inputs that versions.yaml itself states. Settings that change only how long a build takes are not.
Inputs inputs_of(const Row& row);
void add_source_input(Inputs& inputs, const Source& source);
/// `role` is "script" or "patch".
void add_file_input(Inputs& inputs, std::string_view role, const fs::path& path, std::string sha256);
Inputs without_source(Inputs inputs);
bool has_source_of_kind(const Inputs& inputs, SourceKind kind);

std::string fingerprint_of(const Inputs& inputs);

/// One phrase for each difference: "commit 1a2b -> 3c4d", "patch a.diff added".
std::vector<std::string> describe_changes(const Inputs& before, const Inputs& after);

}  // namespace wheelhouse
