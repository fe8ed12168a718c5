#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "audit/audit.hpp"
#include "wheel/platform.hpp"

namespace wheelhouse {

/// The files that a wheel would find around it: those of `against`, of `library_folders` and of this system.
class LibraryEnvironment {
 public:
  /// Both are empty without an interpreter.
  PythonVersion python_version;
  CpuArch python_machine;
  /// The .dist-info folder of each installed package, by its normalised name.
  std::map<std::string, fs::path> packages;
  /// What a library may use without naming it: the interpreter, what that has loaded, torch's and CUDA's
  /// libraries, and all in `library_folders`.
  std::vector<fs::path> preloaded;

  /// Runs the interpreter once, and imports nothing. An Error if it or a folder cannot be used.
  explicit LibraryEnvironment(const AuditOptions& options);

  /// Every file of this name, the likeliest first. Some may be for another CPU.
  std::vector<fs::path> find_library(const std::string& name) const;
  /// Whether an installed package or one of `library_folders` has a file of this name.
  bool provides(const std::string& name) const { return libraries_.contains(name); }
  bool is_in_a_package(const std::string& name) const { return packaged_.contains(name); }
  /// The libraries that an installed package brought.
  std::vector<fs::path> libraries_of(const std::string& package) const;

 private:
  void ask_interpreter(const fs::path& python);
  void add_site_folder(const fs::path& folder);

  std::multimap<std::string, fs::path> libraries_;
  std::set<std::string> packaged_;
  std::vector<fs::path> system_folders_;
};

}  // namespace wheelhouse
