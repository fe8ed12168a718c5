#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

struct InstalledTorch {
  /// "2.11.0+cu130".
  std::string version;
  /// "13.0". Empty for a build without CUDA.
  std::string cuda;
  /// Nothing if its libraries do not tell.
  std::optional<bool> cxx11_abi;
  /// The folder that it is installed in.
  fs::path packages;

  /// The version without its local label, which torch's package may or may not share.
  std::string public_version() const { return version.substr(0, version.find('+')); }
};

/// A Python as its user runs it, with its virtual environment.
struct Interpreter {
  fs::path program;
  /// "3.12.1".
  std::string version;
  /// "cpython".
  std::string implementation;
  bool free_threaded = false;
  /// Only the system's package manager may install into it (PEP 668).
  bool is_managed = false;
  /// Where installers put packages, and all such folders that it imports from.
  fs::path own_packages;
  std::vector<std::string> packages;
  std::optional<InstalledTorch> torch;
};

/// Wherever a Python is named, its environment's folder may stand for it.
std::string python_program(const std::string& program_or_folder);

/// Runs `program`, a path or a name on PATH. torch is read from its files, because importing it takes
/// seconds and fails on just the machines that need a diagnosis.
Interpreter inspect_interpreter(const std::string& program);

}  // namespace wheelhouse
