#pragma once

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>

#include "wheel/elf_file.hpp"
#include "wheel/elf_segments.hpp"
#include "wheel/fatbin.hpp"
#include "wheel/record_file.hpp"
#include "wheel/zip_reader.hpp"

// Each reads all there is to read in `bytes`, which may be anything. It returns a count of what it found or
// throws an Error; all else is a fault. The fuzzers and the seeded tests share them.
namespace wheelhouse::exercise {

inline void require(bool condition) {
  if (!condition) {
    std::abort();
  }
}

inline size_t zip(std::string_view bytes) {
  const Descriptor file(memfd_create("wheel", 0), "a file in memory");
  file.write(bytes);
  const ZipReader reader("/proc/self/fd/" + std::to_string(file.number()));
  for (const ZipMember& member : reader.members()) {
    const std::string content = reader.read(member.name);
    require(content.size() == reader.find(member.name)->size);
    if (member.name.ends_with("RECORD")) {
      for_each_record_row(content, [&](const RecordRow& row) { require(row.path.size() <= content.size()); });
    }
  }
  return reader.members().size();
}

inline size_t fatbin(std::string_view bytes) {
  size_t total = 0;
  const GpuContents contents = is_cubin(bytes) ? read_cubin(bytes) : read_fatbins(bytes);
  for (const auto& [code, count] : contents.counts) {
    require(code.runs_on(code.arch));
    total += count;
  }
  return total;
}

inline size_t elf(std::string_view bytes) {
  const auto require_inside = [&](std::string_view part) {
    require(part.empty() || (part.begin() >= bytes.begin() && part.end() <= bytes.end()));
  };
  elf_machine(bytes);
  const ElfFile file(bytes);
  require_inside(ElfSegments::read(bytes).interpreter);
  require_inside(file.soname());
  require_inside(file.section(".nv_fatbin"));
  std::ranges::for_each(file.needed(), require_inside);
  std::ranges::for_each(file.run_paths(), require_inside);
  std::ranges::for_each(file.needed_versions(), require_inside, &ElfVersion::name);
  size_t symbols = 0;
  file.for_each_symbol([&](const ElfSymbol& symbol, int index) {
    require_inside(symbol.name);
    require(file.symbol(index).name == symbol.name);
    ++symbols;
  });
  return symbols;
}

}  // namespace wheelhouse::exercise
