#pragma once

#include "audit/audit.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {

struct InstalledReport {
  /// Of the wheel that it was installed from.
  WheelName name;
  /// Its `file` is the .dist-info folder.
  WheelReport report;
};

/// Those of the audit's checks that say whether a package of this Python will load. Nothing if it is not
/// installed there. `package` is normalised.
std::optional<InstalledReport> audit_installed(const std::string& package, const fs::path& python);

}  // namespace wheelhouse
