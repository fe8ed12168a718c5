#pragma once

#include "config/schema.hpp"
#include "os/environment.hpp"

namespace wheelhouse {

/// What wheelhouse also accepts, so that a repository that began with another tool works unchanged.
struct Dialect {
  /// Searched after build_scripts/. A builder there applies its own patches.
  fs::path builder_folder;
  /// Keys at the top of versions.yaml that are not read.
  Keys unread_keys;
  /// The default of github.proxy_secret.
  std::string proxy_secret;
  /// Globs for further variables that change a build, and so are reported when a builder does not get them.
  std::string build_settings;
  /// For the builder of each name, variables that it expects, with paths in the component's folder.
  std::map<std::string, Environment> path_variables;
};

/// compat/ fills it in when the program starts.
inline Dialect& dialect() {
  static Dialect accepted;
  return accepted;
}

}  // namespace wheelhouse
