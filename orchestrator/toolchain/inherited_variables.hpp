#pragma once

#include <string>
#include <vector>

#include "os/environment.hpp"

namespace wheelhouse {

/// The user's variables, sorted by whether a builder may see them. Any variable could change a wheel, and no
/// fingerprint would show it, so only those that describe the machine and its network are passed on.
struct InheritedVariables {
  Environment passed;
  /// Those of `passed` that are there only because WHEELHOUSE_KEEP_ENV names them.
  std::vector<std::string> kept_on_request;
  /// Withheld, although they are well-known build settings, which the user may expect to apply.
  std::vector<std::string> ignored_settings;
};

InheritedVariables sort_inherited_variables(const Environment& inherited);

}  // namespace wheelhouse
