#pragma once

#include <map>
#include <string>
#include <vector>
#include "matrix/release.hpp"
#include "matrix/row.hpp"

// What `release-meta` prints, in verl-wheelhouse's bytes.

namespace wheelhouse {

/// The rows as `strategy.matrix.include` takes them, in verl-wheelhouse's bytes, without a newline.
std::string github_matrix(const std::vector<Row>& rows);

constexpr const char* kManifestAsset = "wheelhouse-build-manifest.json";

/// The files behind a row, as a manifest lists them. Paths are relative to the repository.
struct BuildInputs {
  /// The builder's script, or where verl-wheelhouse would have it if there is none.
  std::string script;
  /// Only files that exist.
  std::map<std::string, std::string> sha256_by_path;
};

BuildInputs read_build_inputs(const Config& config, const Settings& settings);

/// The releases that `release-meta` describes, in its order. Given one Python, each component gives one
/// release or none, and a choice that is ambiguous or that nothing is built for is an Error.
std::vector<Release> select_releases(const Config& config, const RowFilter& filter);

/// Without a newline.
std::string release_records(const Config& config, const std::vector<Release>& releases);

}  // namespace wheelhouse
