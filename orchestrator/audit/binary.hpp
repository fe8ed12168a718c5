#pragma once

#include <optional>

#include "audit/audit.hpp"
#include "os/mapped_file.hpp"
#include "wheel/elf_file.hpp"

namespace wheelhouse {

/// A library, program or loose piece of GPU code, in a wheel or on this machine.
struct Binary {
  LibraryReport report;
  MappedFile file;
  /// It points into `file`. Nothing for GPU code, or for a kind of ELF that cannot be read.
  std::optional<ElfFile> elf;

  /// Fills in the path, the machine, the needed libraries and the run paths. Damage is an Error.
  Binary(std::string path, MappedFile content);

  std::string file_name() const { return fs::path(report.path).filename(); }
  bool is_loose_gpu_code() const { return report.machine.empty(); }
};

}  // namespace wheelhouse
