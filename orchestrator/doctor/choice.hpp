#pragma once

#include "doctor/index_reader.hpp"
#include "doctor/local_environment.hpp"
#include "doctor/needs.hpp"

namespace wheelhouse {

struct PackageRequest {
  /// Normalised.
  std::string name;
  std::string specifiers;

  /// "flash_attn" or "flash-attn>=2.8". Anything else is a UsageError.
  static PackageRequest parse(const std::string& text);
};

struct PackageChoice {
  std::string name;
  /// The wheel that fits, or else the one that comes nearest. Nothing if the tree has none.
  std::optional<WheelNeeds> wheel;
  FindingList findings;

  bool fits() const { return count_errors(findings) == 0; }
};

struct TreeChoice {
  std::string url;
  std::optional<Stack> stack;
  std::vector<PackageChoice> packages;
  /// Every requested package fits; with no request, at least one does.
  bool ok = false;
};

/// The tree in which most of the requests fit. No requests stands for every package of the index.
TreeChoice choose_tree(const IndexContents& index, const std::vector<PackageRequest>& requests,
                       const LocalEnvironment& here);

}  // namespace wheelhouse
