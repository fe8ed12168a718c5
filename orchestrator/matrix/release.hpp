#pragma once

#include <string>
#include <vector>

#include "matrix/row.hpp"

namespace wheelhouse {

/// The rows that share a release tag, in `build_matrix` order. There is at least one.
struct Release {
  std::vector<Row> rows;

  const std::string& tag() const { return rows.front().release_tag; }
  std::string title() const;
};

/// The release that holds this row.
Release release_of(const Config& config, const Row& row);

}  // namespace wheelhouse
