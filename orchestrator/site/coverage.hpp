#pragma once

#include <compare>
#include <map>
#include <string>

#include "store/catalog.hpp"

namespace wheelhouse {

/// What a person installs into. A field that is empty does not matter, or is not known.
struct UserEnvironment {
  Stack stack;
  PythonVersion python;
  CpuArch arch;

  auto operator<=>(const UserEnvironment&) const = default;
};

/// How one row of versions.yaml stands in the store.
struct CoverageCell {
  /// "published", "stale", "yanked" or "missing", each of which is also a class.
  const char* state = "missing";
  std::string reason;
  /// Of the wheel to show for it. Empty if there is none.
  std::string package;
  std::string sha256;
};

struct ComponentCoverage {
  std::string ref;
  std::map<UserEnvironment, CoverageCell> rows;
};

/// By component.
using Coverage = std::map<std::string, ComponentCoverage>;

/// It asks no remote, so a moved branch does not make a row stale.
/// If the config has no components, the rows are those that the store has.
Coverage coverage_of(const Config& config, const Catalog& catalog);

/// HTML for the landing page: a table of components against environments, and the reasons for its marks.
std::string render_coverage_grid(const Coverage& coverage);

}  // namespace wheelhouse
