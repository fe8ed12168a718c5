#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct Elf;

namespace wheelhouse {

/// A version of another library's interface, such as GLIBC_2.27 of libm.so.6.
struct ElfVersion {
  /// Empty for a version that the file itself defines.
  std::string_view library;
  std::string_view name;
};

struct ElfSymbol {
  std::string_view name;
  /// Empty if it has none.
  ElfVersion version;
  bool is_defined = false;
  bool is_weak = false;
  /// STT_FUNC and its like.
  unsigned type = 0;
  uint64_t size = 0;
};

struct ElfSection {
  /// Empty for one that only reserves `size` bytes of memory.
  std::string_view bytes;
  uint64_t size = 0;

  bool operator==(const ElfSection&) const = default;
};

/// The CPU of a shared library or a program, as `uname -m` spells it. Empty for any other file.
std::string elf_machine(std::string_view first_bytes);

/// What the dynamic linker sees in a 64-bit little-endian file. Every view points into `bytes`, which must
/// outlive it. Damage is an Error.
class ElfFile {
 public:
  /// Whether the file is of that kind, and still has its table of sections.
  static bool can_read(std::string_view first_bytes);

  explicit ElfFile(std::string_view bytes);

  std::string_view soname() const { return soname_; }
  const std::vector<std::string_view>& needed() const { return needed_; }
  /// RUNPATH and RPATH, each a colon-separated list.
  const std::vector<std::string_view>& run_paths() const { return run_paths_; }
  std::vector<ElfVersion> needed_versions() const;
  std::vector<std::string_view> defined_versions() const;
  /// Empty if there is none.
  std::string_view section(std::string_view name) const;
  std::map<std::string_view, ElfSection> sections() const;

  /// Visits the symbols that it imports or exports, each with the index that `symbol` takes.
  void for_each_symbol(const std::function<void(const ElfSymbol&, int)>& visit) const;
  ElfSymbol symbol(int index) const;

 private:
  struct Section {
    std::string_view bytes;
    /// Those of the string table that it links to.
    std::string_view strings;
  };

  Section section_at(size_t index) const;
  std::string_view short_text(std::string_view strings, uint64_t offset);
  void read_dynamic(const Section& dynamic);
  void read_needed_versions(const Section& table);
  void read_defined_versions(const Section& table);

  std::string_view bytes_;
  std::unique_ptr<Elf, int (*)(Elf*)> elf_;
  size_t text_allowance_ = size_t{256} << 10;
  std::string_view soname_;
  std::vector<std::string_view> needed_;
  std::vector<std::string_view> run_paths_;
  std::map<int, ElfVersion> versions_;
  Section symbols_;
  Section symbol_versions_;
};

}  // namespace wheelhouse
