#include "audit/binary.hpp"
#include "os/text.hpp"
#include "wheel/members.hpp"

namespace wheelhouse {

Binary::Binary(std::string path, MappedFile content)
    : report{.path = std::move(path), .machine = elf_machine(content.bytes())}, file(std::move(content)) {
  if (!is_loose_gpu_code() && ElfFile::can_read(file.bytes())) {
    elf.emplace(file.bytes());
    segments = ElfSegments::read(file.bytes());
    report.needed.assign(elf->needed().begin(), elf->needed().end());
    for (const std::string_view list : elf->run_paths()) {
      std::ranges::move(split_words(list, ":"), std::back_inserter(report.run_paths));
    }
    // Reading the symbols once finds damage now, while the error can still name the file.
    const std::string name = file_name();
    const auto [stem, ending] = split_once(name, ".");
    const std::string entry =
        ending == "so" || has_extension_suffix(name) ? fmt::format("PyInit_{}", stem) : "";
    elf->for_each_symbol([&](const ElfSymbol& symbol, int /*index*/) {
      is_module = is_module || (symbol.is_defined && symbol.name == entry);
    });
  }
}

}  // namespace wheelhouse
