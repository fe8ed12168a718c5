#pragma once

#include <optional>
#include <vector>

#include "store/record.hpp"

namespace wheelhouse {

/// Audited wheels that wait to be published: a folder named after the row, with them and build.json.
struct Built {
  fs::path folder;
  Record record;

  /// Nothing if no build of the row was finished under `parent`.
  static std::optional<Built> find(const fs::path& parent, const Row& row) { return read(parent / row.id()); }
  static std::optional<Built> read(const fs::path& folder);
  /// Takes the place of the row's earlier build there. `from` holds the record's wheels.
  static Built save(const fs::path& parent, const Row& row, const Record& record, const fs::path& from);

  std::vector<fs::path> wheels() const;
  std::vector<std::string> required_packages() const;
  /// An Error unless every wheel still has the sha256 that its build recorded.
  void require_unchanged() const;
};

fs::path default_built_folder(const Config& config);

}  // namespace wheelhouse
