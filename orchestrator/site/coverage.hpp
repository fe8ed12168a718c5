#pragma once

#include <compare>
#include <map>
#include <string>

#include "store/catalog.hpp"

namespace wheelhouse {

/// What a person installs into. A field that is empty does not matter, or is not known.
struct UserEnvironment {
  Stack stack;
  std::string python;
  std::string arch;

  auto operator<=>(const UserEnvironment&) const = default;
};

/// How one row of versions.yaml stands in the store.
struct RowState {
  enum class Kind { published, stale, yanked, missing };

  Kind kind = Kind::missing;
  std::string reason;
  /// Of the wheel to show for it. Empty if there is none.
  std::string file_name;
  std::string sha256;
};

struct ComponentCoverage {
  std::string ref;
  std::map<UserEnvironment, RowState> rows;
};

/// By component.
using Coverage = std::map<std::string, ComponentCoverage>;

/// Reads nothing but its arguments, so a moved branch or an edited script does not make a row stale.
/// If the config has no components, the rows are those that the store has.
Coverage coverage_of(const Config& config, const Catalog& catalog);

}  // namespace wheelhouse
