#pragma once

#include "doctor/install_commands.hpp"

namespace wheelhouse {

struct IndexDiagnosis {
  TreeChoice choice;
  /// Of the index as a whole.
  ProblemList findings;
  std::optional<InstallCommands> commands;
};

struct WheelDiagnosis {
  /// For an installed package, its .dist-info folder.
  fs::path file;
  ProblemList findings;
  WheelNeeds needs;
};

/// Audits the file against that environment, which has a Python.
WheelDiagnosis diagnose_wheel(const fs::path& file, const LocalEnvironment& here);

/// The `wheelhouse install` that would cure its errors, if a build for this environment can.
std::optional<std::string> rebuild_command(const WheelDiagnosis& wheel, const LocalEnvironment& here);

struct Diagnosis {
  LocalEnvironment here;
  ProblemList findings;
  std::optional<IndexDiagnosis> index;
  std::vector<WheelDiagnosis> wheels;

  bool ok() const;
};

/// Each of `subjects` is a wheel file, or a package: one to find in `index`, or without that an installed
/// one.
Diagnosis diagnose(const EnvironmentOptions& options, const std::string& index,
                   const std::vector<std::string>& subjects);

std::string format_diagnosis_json(const Diagnosis& diagnosis);

}  // namespace wheelhouse
