#pragma once

#include "doctor/index_reader.hpp"
#include "doctor/local_environment.hpp"
#include "doctor/needs.hpp"

namespace wheelhouse {

struct PackageRequest {
  /// Normalised.
  std::string name;
  std::string specifiers;

  /// "my_package" or "my-package>=2.8". Anything else is a UsageError.
  static PackageRequest parse(const std::string& text);
};

struct PackageChoice {
  std::string name;
  /// The wheel that fits, or else the one that comes nearest. Nothing if the tree has none.
  std::optional<WheelNeeds> wheel;
  ProblemList findings;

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

// All of these need an environment that has a Python.

/// Whether pip and uv would take the wheel at all. They know nothing of torch, CUDA or GPUs.
bool installers_accept(const WheelNeeds& wheel, const LocalEnvironment& here);

/// Every reason why the wheel will not work here, and every warning.
ProblemList judge(const WheelNeeds& wheel, const LocalEnvironment& here);

/// Advice to build for this environment, with the line for versions.yaml. What the environment leaves open is
/// as in `like`.
std::string matrix_advice(const LocalEnvironment& here, const WheelNeeds& like);

}  // namespace wheelhouse
