#pragma once

#include "doctor/choice.hpp"
#include "maintain/recipe.hpp"

namespace wheelhouse {

/// What one word of the command line asks for.
struct Wanted {
  /// Normalised.
  std::string name;
  /// Empty if it was not given.
  std::string version;
  /// Null if there is none.
  const Recipe* recipe = nullptr;

  /// NAME or NAME==VERSION. Anything else is a UsageError.
  static Wanted parse(const std::string& text);

  /// The wheels that a build of it gives.
  std::vector<PackageRequest> packages() const;
  /// Its recipe does not promise that each library has code for each GPU.
  bool chooses_its_targets() const;
  /// What would be built: that version, else the recipe's, else the newest source release.
  std::string ref() const;
  /// The modules that show whether these wheels of it work.
  std::vector<std::string> imports(const std::vector<fs::path>& wheels) const;
};

}  // namespace wheelhouse
