#pragma once

#include "doctor/choice.hpp"

namespace wheelhouse {

/// Ready for a POSIX shell, and without the index's credentials.
struct InstallCommands {
  std::string pip;
  std::string uv_pip;
  /// For a uv project: tables for pyproject.toml, and the command to run once they are there.
  std::string uv_config;
  std::string uv_add;
};

/// For the packages that fit. Nothing if none does.
std::optional<InstallCommands> install_commands(const TreeChoice& choice, const LocalEnvironment& here);

}  // namespace wheelhouse
