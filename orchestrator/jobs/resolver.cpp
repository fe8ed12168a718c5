#include "jobs/resolver.hpp"

#include "config/find_builder.hpp"
#include "os/sha256.hpp"
#include "source/builder_files.hpp"
#include "source/folder_source.hpp"
#include "source/git_address.hpp"
#include "source/paths.hpp"

namespace wheelhouse {

std::vector<ResolvedRow> Resolver::resolve(const std::vector<Row>& rows, Failures& failures,
                                           const SourceRule& rule) {
  std::vector<ResolvedRow> resolved;
  size_t count = 0;
  for (const Row& row : with_required_rows(config_, rows)) {
    const bool is_chosen = count++ < rows.size();
    failures.attempt(row, [&] {
      ResolvedRow next = start(row);
      next.is_chosen = is_chosen;
      add_files(next);
      add_source(next, rule);
      resolved.push_back(std::move(next));
    });
  }
  // Without the fingerprint of what it requires, a row has none of its own.
  const auto is_blocked = [&](const ResolvedRow& each) {
    return std::ranges::any_of(required_rows(config_, each.row), [&](const Row& required) {
      return failures.block_if_failed(each.row, required);
    });
  };
  while (std::erase_if(resolved, is_blocked) > 0) {
  }
  return resolved;
}

std::vector<ResolvedRow> Resolver::resolve_what_is_here(const std::vector<Row>& rows) {
  std::vector<ResolvedRow> resolved;
  for (const Row& row : with_required_rows(config_, rows)) {
    ResolvedRow& next = resolved.emplace_back(start(row));
    try {
      add_files(next);
      add_source(next, SourceRule::offline());
    } catch (const Error&) {
      next.source = {};
    }
  }
  return resolved;
}

std::vector<std::string> Resolver::changes_since(const Record& build, const Row& row) {
  ResolvedRow now = start(row);
  add_files(now);
  add_source(now, SourceRule::offline());
  now.complete(&build);
  return now.changes_since(build);
}

ResolvedRow Resolver::start(const Row& row) const {
  ResolvedRow resolved{.row = row, .inputs = inputs_of(row), .has_files = false};
  resolved.required_ids = collect(required_rows(config_, row), &Row::id);
  for (const fs::path patch : row.settings.patches) {
    resolved.inputs[kPatchInput + patch.lexically_normal().string()] = "";
  }
  return resolved;
}

Resolver::FileHashes Resolver::hash_scripts(const std::string& builder) const {
  const auto script = find_builder(config_.root, builder);
  if (!script) {
    throw Error("there is no build_scripts/{}.sh; `wheelhouse check` lists all such problems", builder);
  }
  const BuilderFiles named(config_, *script);
  FileHashes hashes;
  for (const fs::path& file : named.files) {
    hashes.inputs[kScriptInput + file.string()] = sha256_of_file(config_.root / file);
  }
  for (const auto& [file, digest] : named.digests) {
    const std::string name = kScriptInput + file.string();
    hashes.whole_scripts[name] = std::exchange(hashes.inputs[name], digest);
  }
  return hashes;
}

void Resolver::add_files(ResolvedRow& resolved) {
  const Row& row = resolved.row;
  const FileHashes& found = files_.get(fmt::format("{} {}", row.component.name, row.target.arch), [&] {
    FileHashes hashes =
        scripts_.get(row.settings.builder, [&] { return hash_scripts(row.settings.builder); });
    for (const fs::path patch : row.settings.patches) {
      const std::string name = patch.lexically_normal();
      hashes.inputs[kPatchInput + name] = sha256_of_file(config_.root / patch);
      // A builder that applies its own patches names them too. Older records have those that it sources.
      if (patch.extension() != ".sh") {
        hashes.inputs.erase(kScriptInput + name);
      }
    }
    for (const std::string& input : row.settings.inputs) {
      if (!fs::exists(config_.root / input)) {
        throw Error("`inputs` names {}, which is not in the repository; correct it", input);
      }
      for (const fs::path& file : files_under(config_, tidy_path(input))) {
        hashes.inputs[kFileInput + file.string()] = sha256_of_file(config_.root / file);
      }
    }
    return hashes;
  });
  for (const auto& [name, hash] : found.inputs) {
    resolved.inputs[name] = hash;
  }
  resolved.whole_scripts = found.whole_scripts;
  resolved.has_files = true;
}

void Resolver::add_source(ResolvedRow& resolved, const SourceRule& rule) {
  const Row& row = resolved.row;
  const bool asks_remote = rule.asks_remote(row);
  const std::string revision = resolved.is_chosen ? rule.revision : "";
  const std::string key =
      fmt::format("{} {} {} {}", row.component.name, row.target.arch, asks_remote, revision);
  resolved.source = found_sources_.get(key, [&] {
    const SourceKind kind = source_kind(config_, row);
    Row pinned = row;
    if (!revision.empty() && kind == SourceKind::git) {
      if (!is_full_commit(revision)) {
        throw Error("the revision '{}' is not a full commit id; copy it from `plan --json`", revision);
      }
      pinned.component.ref = revision;
    }
    return asks_remote || kind == SourceKind::folder ? sources_.resolve(pinned) : Source{kind};
  });
  if (!revision.empty() && resolved.source.revision != revision) {
    throw Error("its source is now {}, and the plan was for {}; plan again", resolved.source.revision,
                revision);
  }
  if (!resolved.source.revision.empty()) {
    resolved.inputs[source_input_name(resolved.source.kind)] = resolved.source.revision;
  }
}

}  // namespace wheelhouse
