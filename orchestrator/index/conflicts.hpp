#pragma once

#include <string>
#include <vector>

#include "store/catalog.hpp"

namespace wheelhouse {

enum class FileLists {
  /// The first few of each wheel, which its record has.
  recorded,
  /// All of them, for a wheel that is on this machine.
  whole,
};

/// Where current wheels of one index tree disagree: two packages with different files at one path, and wheels
/// of one version with different requirements. One sentence for each.
std::vector<std::string> find_conflicts(const Config& config, Store& store, const Catalog& catalog,
                                        FileLists lists);

}  // namespace wheelhouse
