#include "jobs/resolve.hpp"

#include "config/builder_files.hpp"
#include "os/sha256.hpp"
#include "plan/fingerprint.hpp"
#include "source/git_address.hpp"

namespace wheelhouse {
namespace {

ResolvedRow resolve_row(const Config& config, const Row& row, Sources& sources) {
  Inputs inputs = repository_inputs(config, row);
  const Source source = sources.resolve(row);
  add_source_input(inputs, source);
  return {row, source, inputs, fingerprint_of(inputs)};
}

}  // namespace

Inputs repository_inputs(const Config& config, const Row& row) {
  const auto builder = find_builder(config.root, row.settings.builder);
  if (!builder) {
    throw Error("there is no build_scripts/{}.sh; `wheelhouse check` lists all such problems",
                row.settings.builder);
  }
  Inputs inputs = inputs_of(row);
  for (const fs::path& script : with_sourced_files(config.root, builder->path)) {
    add_file_input(inputs, "script", script, sha256_of_file(config.root / script));
  }
  for (const std::string& patch : row.settings.patches) {
    add_file_input(inputs, "patch", patch, sha256_of_file(config.root / patch));
  }
  return inputs;
}

std::vector<ResolvedRow> resolve_rows(const Config& config, const std::vector<Row>& rows, Sources& sources,
                                      Failures& failures) {
  std::vector<ResolvedRow> resolved;
  for (const Row& row : rows) {
    failures.attempt(row, [&] { resolved.push_back(resolve_row(config, row, sources)); });
  }
  return resolved;
}

ResolvedRow resolve_as_planned(const Config& config, const Row& row, Sources& sources,
                               const std::string& revision, const std::string& fingerprint) {
  Row pinned = row;
  if (!revision.empty() && source_kind(config, row) == SourceKind::git) {
    if (!is_full_commit(revision)) {
      throw Error("the revision '{}' is not a full commit id; copy it from `plan --json`", revision);
    }
    pinned.component.ref = revision;
  }
  ResolvedRow resolved = resolve_row(config, pinned, sources);
  resolved.row = row;
  if (!revision.empty() && resolved.source.revision != revision) {
    throw Error("its source is now {}, and the plan was for {}; plan again", resolved.source.revision,
                revision);
  }
  if (!fingerprint.empty() && resolved.fingerprint != fingerprint) {
    throw Error(
        "its fingerprint is now {}, and the plan was for {}; check out the commit that was planned, or "
        "plan again",
        resolved.fingerprint, fingerprint);
  }
  return resolved;
}

}  // namespace wheelhouse
