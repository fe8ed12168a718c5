#include "audit/checks.hpp"

#include <set>

#include "audit/symbol_names.hpp"
#include "os/embedded_files.hpp"
#include "os/text.hpp"

namespace wheelhouse {

const EmbeddedFiles& audit_tables();

namespace {

constexpr size_t kUnstableSymbolsShown = 3;

/// For each symbol of the stable ABI, the minor version of the Python 3 that took it in.
std::map<std::string, uint64_t, std::less<>> stable_symbols() {
  std::map<std::string, uint64_t, std::less<>> symbols;
  uint64_t minor = 0;
  for (std::string& word : split_words(split_once(audit_tables().at("stable_abi.txt"), "\n").second)) {
    if (word.starts_with("3.")) {
      minor = parse_unsigned(word.substr(2)).value();
    } else {
      symbols.emplace(std::move(word), minor);
    }
  }
  return symbols;
}

std::set<std::string_view> python_symbols(const Binary& binary, bool defined) {
  std::set<std::string_view> names;
  if (binary.elf) {
    binary.elf->for_each_symbol([&](const ElfSymbol& symbol, int /*index*/) {
      if (symbol.is_defined == defined && !symbol.is_weak && is_python_symbol(symbol.name)) {
        names.insert(symbol.name);
      }
    });
  }
  return names;
}

}  // namespace

void check_stable_abi(const std::vector<Binary>& binaries, const WheelName& name, Findings& findings) {
  const std::string oldest = split(name.python, '.').front();
  const uint64_t minor = parse_unsigned(split_once(oldest, "cp3").second).value_or(0);
  if (name.abi != "abi3" || minor == 0) {
    return;
  }
  const auto stable = stable_symbols();
  std::set<std::string_view> own;
  for (const Binary& binary : binaries) {
    own.merge(python_symbols(binary, true));
  }
  for (const Binary& binary : binaries) {
    std::vector<std::string> outside;
    for (const std::string_view symbol : python_symbols(binary, false)) {
      if (const auto since = stable.find(symbol); since == stable.end() && !own.contains(symbol)) {
        outside.emplace_back(symbol);
      } else if (since != stable.end() && since->second > minor) {
        outside.push_back(fmt::format("{} (stable since 3.{})", symbol, since->second));
      }
    }
    // A module with one Python's suffix is loaded by no other.
    if (const size_t count = outside.size(); count > 0 && !contains(binary.file_name(), ".cpython-")) {
      outside.resize(std::min(count, kUnstableSymbolsShown));
      findings.warning(
          "unstable-abi",
          "{} uses {} outside the stable ABI of Python 3.{}, which its tag promises, such as {}; "
          "compile it with Py_LIMITED_API, or tag it for one Python",
          binary.report.path, count_of(count, "symbol"), minor, join(outside, ", "));
    }
  }
}

}  // namespace wheelhouse
