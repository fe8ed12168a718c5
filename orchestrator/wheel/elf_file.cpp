#include "wheel/elf_file.hpp"

#include <gelf.h>

#include "wheel/bytes.hpp"

namespace wheelhouse {
namespace {

constexpr int kVersionIndexMask = 0x7fff;
constexpr size_t kMostSymbols = 4'000'000;

std::string_view text_at(std::string_view strings, uint64_t offset) {
  const size_t end = strings.find('\0', offset);
  if (end == std::string_view::npos) {
    throw Error("a name in it lies outside its string table");
  }
  return strings.substr(offset, end - offset);
}

GElf_Shdr header_of(Elf* elf, size_t index) {
  GElf_Shdr header;
  if (gelf_getshdr(elf_getscn(elf, index), &header) == nullptr) {
    throw Error("it refers to section {}, which it does not have", index);
  }
  return header;
}

Elf* open_elf(std::string_view bytes) {
  [[maybe_unused]] static const unsigned version = elf_version(EV_CURRENT);
  if (!ElfFile::can_read(bytes)) {
    throw Error("it is not a 64-bit little-endian ELF file with a table of sections");
  }
  // libelf takes a file whose tables are cut off for one that has none.
  const auto header = value_at<Elf64_Ehdr>(bytes, 0);
  slice(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
  for (size_t index = 0; index < header.e_phnum; ++index) {
    const auto segment = value_at<Elf64_Phdr>(bytes, header.e_phoff + index * sizeof(Elf64_Phdr));
    if (segment.p_type == PT_LOAD && segment.p_filesz != 0) {
      slice(bytes, segment.p_offset, segment.p_filesz);
    }
  }
  Elf* elf = elf_memory(const_cast<char*>(bytes.data()), bytes.size());
  if (elf == nullptr) {
    throw Error("{}", elf_errmsg(-1));
  }
  return elf;
}

}  // namespace

std::string elf_machine(std::string_view first_bytes) {
  if (!first_bytes.starts_with(ELFMAG) || first_bytes.size() < sizeof(Elf32_Ehdr)) {
    return "";
  }
  // The fields up to the machine are alike in both classes.
  const auto header = value_at<Elf32_Ehdr>(first_bytes, 0);
  const bool is_big_endian = header.e_ident[EI_DATA] == ELFDATA2MSB;
  const auto native = [&](uint16_t value) { return is_big_endian ? __builtin_bswap16(value) : value; };
  if (native(header.e_type) != ET_DYN && native(header.e_type) != ET_EXEC) {
    return "";
  }
  const std::map<int, const char*> names = {{EM_X86_64, "x86_64"},
                                            {EM_AARCH64, "aarch64"},
                                            {EM_386, "i686"},
                                            {EM_ARM, "armv7l"},
                                            {EM_S390, "s390x"},
                                            {EM_RISCV, "riscv64"},
                                            {EM_PPC64, is_big_endian ? "ppc64" : "ppc64le"}};
  const auto name = names.find(native(header.e_machine));
  return name == names.end() ? "" : name->second;
}

bool ElfFile::can_read(std::string_view first_bytes) {
  return first_bytes.starts_with(ELFMAG) && first_bytes.size() >= sizeof(Elf64_Ehdr) &&
         first_bytes[EI_CLASS] == ELFCLASS64 && first_bytes[EI_DATA] == ELFDATA2LSB &&
         value_at<Elf64_Ehdr>(first_bytes, 0).e_shnum != 0;
}

// libelf finds the sections. Their records are read in place: libelf would copy a misaligned table to the
// heap.
ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes), elf_(open_elf(bytes), elf_end) {
  std::map<uint32_t, size_t> first_of_type;
  for (size_t index = 0; index < value_at<Elf64_Ehdr>(bytes, 0).e_shnum; ++index) {
    first_of_type.emplace(header_of(elf_.get(), index).sh_type, index);
  }
  const auto of_type = [&](uint32_t type) {
    return first_of_type.contains(type) ? section_at(first_of_type[type]) : Section();
  };
  read_dynamic(of_type(SHT_DYNAMIC));
  read_needed_versions(of_type(SHT_GNU_verneed));
  read_defined_versions(of_type(SHT_GNU_verdef));
  symbols_ = of_type(SHT_DYNSYM);
  symbol_versions_ = of_type(SHT_GNU_versym);
  if (symbols_.bytes.size() / sizeof(Elf64_Sym) > kMostSymbols) {
    throw Error("it has more than {} dynamic symbols", kMostSymbols);
  }
}

ElfFile::Section ElfFile::section_at(size_t index) const {
  const auto bytes_of = [&](const GElf_Shdr& header) {
    const bool is_in_file = header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL;
    return is_in_file ? slice(bytes_, header.sh_offset, header.sh_size) : std::string_view();
  };
  const GElf_Shdr header = header_of(elf_.get(), index);
  return {bytes_of(header), bytes_of(header_of(elf_.get(), header.sh_link))};
}

std::string_view ElfFile::section(std::string_view name) const {
  size_t names_index = 0;
  if (elf_getshdrstrndx(elf_.get(), &names_index) != 0) {
    throw Error("{}", elf_errmsg(-1));
  }
  const std::string_view names = section_at(names_index).bytes;
  const std::string wanted = std::string(name) + '\0';
  for (size_t index = 0; index < value_at<Elf64_Ehdr>(bytes_, 0).e_shnum; ++index) {
    const size_t offset = header_of(elf_.get(), index).sh_name;
    if (offset < names.size() && names.substr(offset).starts_with(wanted)) {
      return section_at(index).bytes;
    }
  }
  return {};
}

std::map<std::string_view, ElfSection> ElfFile::sections() const {
  size_t names_index = 0;
  size_t count = 0;
  if (elf_getshdrstrndx(elf_.get(), &names_index) != 0 || elf_getshdrnum(elf_.get(), &count) != 0) {
    throw Error("{}", elf_errmsg(-1));
  }
  const std::string_view names = section_at(names_index).bytes;
  std::map<std::string_view, ElfSection> all;
  for (size_t index = 1; index < count; ++index) {
    const GElf_Shdr header = header_of(elf_.get(), index);
    all[text_at(names, header.sh_name)] = {section_at(index).bytes, header.sh_size};
  }
  return all;
}

// Entries may share one long name, or a chain of them may be endless, so their total is limited.
std::string_view ElfFile::short_text(std::string_view strings, uint64_t offset) {
  const std::string_view text = text_at(strings, offset);
  const size_t cost = text.size() + sizeof(ElfVersion);
  if (cost > text_allowance_) {
    throw Error("it names far more libraries and versions than a linker would");
  }
  text_allowance_ -= cost;
  return text;
}

void ElfFile::read_dynamic(const Section& dynamic) {
  for (size_t offset = 0; offset < dynamic.bytes.size(); offset += sizeof(Elf64_Dyn)) {
    const auto entry = value_at<Elf64_Dyn>(dynamic.bytes, offset);
    if (entry.d_tag == DT_NULL) {
      break;
    }
    if (entry.d_tag == DT_NEEDED) {
      needed_.push_back(short_text(dynamic.strings, entry.d_un.d_val));
    } else if (entry.d_tag == DT_SONAME) {
      soname_ = short_text(dynamic.strings, entry.d_un.d_val);
    } else if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH) {
      run_paths_.push_back(short_text(dynamic.strings, entry.d_un.d_val));
    }
  }
}

void ElfFile::read_needed_versions(const Section& table) {
  for (uint64_t offset = 0, step = table.bytes.size(); step != 0; offset += step) {
    const auto need = value_at<Elf64_Verneed>(table.bytes, offset);
    const std::string_view library = short_text(table.strings, need.vn_file);
    for (uint64_t inner = offset + need.vn_aux, inner_step = need.vn_cnt; inner_step != 0;
         inner += inner_step) {
      const auto version = value_at<Elf64_Vernaux>(table.bytes, inner);
      versions_[version.vna_other & kVersionIndexMask] = {library,
                                                          short_text(table.strings, version.vna_name)};
      inner_step = version.vna_next;
    }
    step = need.vn_next;
  }
}

void ElfFile::read_defined_versions(const Section& table) {
  for (uint64_t offset = 0, step = table.bytes.size(); step != 0; offset += step) {
    const auto definition = value_at<Elf64_Verdef>(table.bytes, offset);
    const auto first_name = value_at<Elf64_Verdaux>(table.bytes, offset + definition.vd_aux);
    const std::string_view name = short_text(table.strings, first_name.vda_name);
    if ((definition.vd_flags & VER_FLG_BASE) == 0) {
      versions_.emplace(definition.vd_ndx, ElfVersion{.name = name});
    }
    step = definition.vd_next;
  }
}

std::vector<ElfVersion> ElfFile::needed_versions() const {
  std::vector<ElfVersion> versions;
  for (const auto& [index, version] : versions_) {
    if (!version.library.empty()) {
      versions.push_back(version);
    }
  }
  return versions;
}

std::vector<std::string_view> ElfFile::defined_versions() const {
  std::vector<std::string_view> names;
  for (const auto& [index, version] : versions_) {
    if (version.library.empty()) {
      names.push_back(version.name);
    }
  }
  return names;
}

ElfSymbol ElfFile::symbol(int index) const {
  const auto entry = value_at<Elf64_Sym>(symbols_.bytes, index * sizeof(Elf64_Sym));
  if (ELF64_ST_BIND(entry.st_info) == STB_LOCAL) {
    return {};
  }
  ElfSymbol symbol{.name = text_at(symbols_.strings, entry.st_name),
                   .is_defined = entry.st_shndx != SHN_UNDEF,
                   .is_weak = ELF64_ST_BIND(entry.st_info) == STB_WEAK,
                   .type = static_cast<unsigned>(ELF64_ST_TYPE(entry.st_info)),
                   .size = entry.st_size};
  if (!symbol_versions_.bytes.empty()) {
    const auto number = value_at<Elf64_Versym>(symbol_versions_.bytes, index * sizeof(Elf64_Versym));
    if (const auto version = versions_.find(number & kVersionIndexMask); version != versions_.end()) {
      symbol.version = version->second;
    }
  }
  return symbol;
}

void ElfFile::for_each_symbol(const std::function<void(const ElfSymbol&, int)>& visit) const {
  size_t allowance = 16 * symbols_.strings.size();
  const auto count = static_cast<int>(symbols_.bytes.size() / sizeof(Elf64_Sym));
  for (int index = 0; index < count; ++index) {
    const ElfSymbol found = symbol(index);
    if (found.name.size() > allowance) {
      throw Error("its symbols share their names far more than a linker's would");
    }
    allowance -= found.name.size();
    if (!found.name.empty()) {
      visit(found, index);
    }
  }
}

}  // namespace wheelhouse
