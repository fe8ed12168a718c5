#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"
#include "wheel/platform.hpp"

namespace wheelhouse {

/// What a Python project says of itself, as far as that can be told without running any of it. What it does
/// not say is empty.
struct ProjectMetadata {
  std::string name;
  std::string version;
  std::string requires_python;
  std::string backend;
  /// As they are written, such as "torch>=2.7".
  std::vector<std::string> build_requirements;
  std::vector<std::string> requirements;
  /// pyproject.toml declares extension modules.
  bool declares_extensions = false;
  /// pyproject.toml names build code of the project's own.
  bool has_build_hooks = false;
  /// The text of setup.py, less its comment lines.
  std::string setup_script;

  /// The first of either kind that rules this torch out. One with a marker may not apply, and is passed over.
  std::optional<std::string> requirement_against_torch(const std::string& torch) const;
};

bool is_python_project(const fs::path& folder);

/// From pyproject.toml, PKG-INFO, setup.cfg and setup.py, of which the first to tell counts.
ProjectMetadata read_project_metadata(const fs::path& folder);

/// Less the lines that are `#` comments. Empty if there is no such file.
std::string read_code(const fs::path& file);

}  // namespace wheelhouse
