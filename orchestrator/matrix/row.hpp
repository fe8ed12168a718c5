#pragma once

#include <optional>
#include <string>
#include <vector>

#include "config/config.hpp"

namespace wheelhouse {

/// One component for one entry of `build_matrix`, with its overrides applied.
struct Row {
  Component component;
  Target target;
  Settings settings;
  std::string release_tag;

  /// For people: "demo x86_64 py3.11 cu13.0.2 torch2.11.0".
  std::string label() const;
  /// For folder names, and unique in a valid file: "demo-x86_64-py3.11-cu130-torch2.11".
  std::string id() const;
  /// Without `wheel_packages`, a builder may make any.
  bool may_make(const std::string& package) const;
};

/// The component's row whose wheels work in `target`, if it has one.
std::optional<Row> row_serving(const Config& config, const ComponentEntry& entry, const Target& target);
/// One for each of its `build_requires`.
std::vector<Row> required_rows(const Config& config, const Row& row);
/// These rows, followed by all others that their builds require, however indirectly.
std::vector<Row> with_required_rows(const Config& config, std::vector<Row> rows);

/// Every row: components by name, then in `build_matrix` order.
std::vector<Row> all_rows(const Config& config);

/// Each field is a value to keep, or "all".
struct RowFilter {
  std::string component = "all";
  std::string arch = "all";
  std::string python = "all";
  std::string cuda = "all";
  std::string torch = "all";
};

/// An unknown component is an Error; a value that `build_matrix` lacks is a UsageError.
std::vector<Row> select_rows(const Config& config, const RowFilter& filter);

}  // namespace wheelhouse
