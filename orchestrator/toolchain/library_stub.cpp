#include "toolchain/library_stub.hpp"

#include <elf.h>

#include "os/files.hpp"
#include "os/process.hpp"
#include "os/text.hpp"
#include "wheel/elf_file.hpp"
#include "wheel/specifier.hpp"

namespace wheelhouse {
namespace {

std::string_view number_of(const ElfSymbol& symbol) { return split_once(symbol.version.name, "_").second; }

/// Each name with its newest version within the limits.
std::map<std::string_view, ElfSymbol> old_symbols(const ElfFile& library, const VersionLimits& limits) {
  std::map<std::string_view, ElfSymbol> symbols;
  library.for_each_symbol([&](const ElfSymbol& symbol, int /*index*/) {
    const auto limit = limits.find(split_once(symbol.version.name, "_").first);
    if (symbol.is_defined && symbol.name != symbol.version.name && limit != limits.end() &&
        Version::parse(number_of(symbol)) && !is_newer(number_of(symbol), limit->second)) {
      ElfSymbol& known = symbols.emplace(symbol.name, symbol).first->second;
      known = is_newer(number_of(symbol), number_of(known)) ? symbol : known;
    }
  });
  return symbols;
}

/// A program keeps its own copy of a library's variable, so those need their true size.
std::string assembly_for(const ElfSymbol& symbol) {
  const bool is_variable = symbol.type == STT_OBJECT || symbol.type == STT_TLS;
  const char* plain = is_variable ? ".bss" : ".text";
  const char* section = symbol.type == STT_TLS ? ".section .tbss" : plain;
  return fmt::format("{0}\n.balign 16\n.globl {1}\n.type {1}, %{2}\n.size {1}, {3}\n{1}: .zero {3}\n",
                     section, symbol.name, is_variable ? "object" : "function",
                     is_variable ? symbol.size : 4);
}

}  // namespace

void make_library_stub(const fs::path& library, const VersionLimits& limits, const fs::path& compiler,
                       const fs::path& stub) {
  const std::string bytes = read_file(library);
  const ElfFile elf(bytes);
  std::string assembly;
  std::map<std::string_view, std::string> names_by_version;
  for (const auto& [name, symbol] : old_symbols(elf, limits)) {
    assembly += assembly_for(symbol);
    names_by_version[symbol.version.name] += fmt::format("  {};\n", name);
  }
  std::string script;
  for (const auto& [version, names] : names_by_version) {
    script += fmt::format("{} {{\n{}}};\n", version, names);
  }
  write_file(stub.parent_path() / "stub.s", assembly);
  write_file(stub.parent_path() / "stub.map", script);
  output_of({.arguments = {compiler, "-shared", "-nostdlib", "-Wl,-z,noexecstack,--version-script=stub.map",
                           fmt::format("-Wl,-soname,{}", elf.soname()), "-o", stub, "stub.s"},
             .folder = stub.parent_path()});
}

}  // namespace wheelhouse
