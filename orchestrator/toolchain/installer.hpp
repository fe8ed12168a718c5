#pragma once

#include <string>
#include <vector>

#include "host/cached_folder.hpp"
#include "os/process.hpp"
#include "toolchain/progress.hpp"

namespace wheelhouse {

/// Runs uv to fill one folder, with its output in the row's log.
class Installer {
 public:
  Installer(fs::path folder, FolderState state, Progress& progress);

  /// Success or not, what uv printed.
  CapturedOutput attempt(const std::vector<std::string>& arguments) const;
  /// A failure is an Error: "cannot <action>", and uv's reason.
  void run(std::string_view action, const std::vector<std::string>& arguments) const;

  /// Makes the folder a virtual environment with no packages.
  void create_environment(const fs::path& python) const;

  const fs::path& folder() const { return folder_; }

 private:
  fs::path folder_;
  FolderState state_;
  Progress& progress_;
};

/// The version of a distribution among those installed in `site_packages`. `name` has underscores.
std::optional<std::string> installed_version(const fs::path& site_packages, std::string_view name);

}  // namespace wheelhouse
