#include "wheel/elf_segments.hpp"

#include <elf.h>

#include <algorithm>
#include <map>

#include "wheel/bytes.hpp"

namespace wheelhouse {
namespace {

// Older versions of elf.h lack these.
constexpr uint32_t kPropertySegment = 0x6474e553;
constexpr uint32_t kNeededLevelProperty = 0xc0008002;

int x86_level_in(std::string_view note) {
  // The properties follow the note's header and its name, "GNU". Each is padded to 8 bytes.
  for (uint64_t offset = sizeof(Elf64_Nhdr) + 4; offset + 12 <= note.size();
       offset += 8 + (uint64_t{value_at<uint32_t>(note, offset + 4)} + 7) / 8 * 8) {
    if (value_at<uint32_t>(note, offset) == kNeededLevelProperty) {
      const auto level = static_cast<int>(std::bit_width(value_at<uint32_t>(note, offset + 8) & 0xfU));
      return level > 1 ? level : 0;
    }
  }
  return 0;
}

uint64_t dynamic_value(std::string_view table, int64_t tag) {
  for (size_t offset = 0; offset + sizeof(Elf64_Dyn) <= table.size(); offset += sizeof(Elf64_Dyn)) {
    if (const auto entry = value_at<Elf64_Dyn>(table, offset); entry.d_tag == tag || entry.d_tag == DT_NULL) {
      return entry.d_tag == tag ? entry.d_un.d_val : 0;
    }
  }
  return 0;
}

void note_alignment(const Elf64_Phdr& segment, ElfSegments& segments) {
  const uint64_t shift = segment.p_vaddr - segment.p_offset;
  if (shift != 0) {
    segments.largest_page = std::min(segments.largest_page, uint64_t{1} << std::countr_zero(shift));
  }
  const uint64_t declared = std::max<uint64_t>(segment.p_align, kSmallestPage);
  segments.largest_page = std::min(segments.largest_page, declared);
  segments.keeps_declared_alignment &= segment.p_align == declared && shift % declared == 0;
}

}  // namespace

ElfSegments ElfSegments::read(std::string_view bytes) {
  const auto header = value_at<Elf64_Ehdr>(bytes, 0);
  ElfSegments segments;
  std::map<uint32_t, Elf64_Phdr> by_type;
  for (size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = value_at<Elf64_Phdr>(bytes, header.e_phoff + index * sizeof(Elf64_Phdr));
    by_type[segment.p_type] = segment;
    if (segment.p_type == PT_LOAD) {
      note_alignment(segment, segments);
    }
  }
  const bool is_x86 = header.e_machine == EM_X86_64;
  // On x86, saying nothing asks for one.
  segments.has_executable_stack =
      by_type.contains(PT_GNU_STACK) ? (by_type[PT_GNU_STACK].p_flags & PF_X) != 0 : is_x86;

  // A file of debugging symbols keeps the headers, without their contents.
  const auto contents = [&](uint32_t type) {
    const Elf64_Phdr& segment = by_type[type];
    return segment.p_offset < bytes.size() ? bytes.substr(segment.p_offset, segment.p_filesz) : "";
  };
  segments.interpreter = contents(PT_INTERP).substr(0, contents(PT_INTERP).find('\0'));
  segments.is_program =
      header.e_type == ET_EXEC || (dynamic_value(contents(PT_DYNAMIC), DT_FLAGS_1) & DF_1_PIE) != 0;
  if ((dynamic_value(contents(PT_DYNAMIC), DT_FLAGS) & DF_STATIC_TLS) != 0) {
    segments.static_tls = by_type[PT_TLS].p_memsz;
  }
  segments.x86_level = is_x86 ? x86_level_in(contents(kPropertySegment)) : 0;
  return segments;
}

}  // namespace wheelhouse
