#pragma once

#include <optional>

#include "audit/audit.hpp"
#include "os/mapped_file.hpp"
#include "wheel/elf_file.hpp"
#include "wheel/elf_segments.hpp"

namespace wheelhouse {

/// A library, program or loose piece of GPU code, in a wheel or on this machine.
struct Binary {
  LibraryReport report;
  MappedFile file;
  /// It points into `file`. Nothing for GPU code, or for a kind of ELF that cannot be read.
  std::optional<ElfFile> elf;
  ElfSegments segments;
  /// Whether it is a Python extension module.
  bool is_module = false;
  /// Its package cannot do without it.
  bool is_always_loaded = false;
  /// It is for machines with some further software, such as MPI, which the rest of its wheel does without.
  bool is_plug_in = false;

  /// Fills in the path, the machine, the needed libraries and the run paths. Damage is an Error.
  Binary(std::string path, MappedFile content);

  std::string file_name() const { return fs::path(report.path).filename(); }
  bool is_loose_gpu_code() const { return report.machine.empty(); }
  /// Whether some kernels for its CPU have larger pages than it can be mapped with.
  bool limits_page_size() const { return report.machine == "aarch64" && segments.largest_page < (64U << 10); }
};

}  // namespace wheelhouse
