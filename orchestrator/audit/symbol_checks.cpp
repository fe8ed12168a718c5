#include "audit/checks.hpp"

#include <algorithm>

#include "audit/library_names.hpp"
#include "audit/linker.hpp"
#include "audit/symbol_names.hpp"
#include "host/machine.hpp"
#include "os/text.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

constexpr size_t kSymbolsShown = 3;
/// Looking for a similar symbol reads every table again.
constexpr size_t kMostSimilarSearches = 16;

/// An exported overload of a missing function, which shows what has changed.
struct SimilarSymbol {
  const Binary* library = nullptr;
  std::string_view name;
};

SimilarSymbol find_similar(const Linker::Scope& scope, std::string_view missing) {
  const std::string_view prefix = overload_prefix(missing);
  SimilarSymbol best;
  const auto distance = [&](std::string_view name) {
    return std::abs(std::ssize(name) - std::ssize(missing));
  };
  for (const Binary* library : prefix.empty() ? Linker::Scope() : scope) {
    library->elf->for_each_symbol([&](const ElfSymbol& symbol, int /*index*/) {
      if (symbol.is_defined && symbol.name.starts_with(prefix) && overload_prefix(symbol.name) == prefix &&
          (best.library == nullptr || distance(symbol.name) < distance(best.name))) {
        best = {library, symbol.name};
      }
    });
  }
  return best;
}

/// By all its exports: one name alone may have no string in it.
bool exports_new_string_abi(const Binary& library) {
  bool found = false;
  library.elf->for_each_symbol([&](const ElfSymbol& symbol, int /*index*/) {
    found = found || (symbol.is_defined && has_new_string_abi(symbol.name));
  });
  return found;
}

std::string describe(const std::vector<ElfSymbol>& symbols) {
  std::vector<std::string> names;
  for (size_t index = 0; index < std::min(symbols.size(), kSymbolsShown); ++index) {
    const ElfSymbol& symbol = symbols[index];
    names.push_back(fmt::format("`{}{}{}`", demangle(symbol.name), symbol.version.name.empty() ? "" : "@",
                                symbol.version.name));
  }
  return join(names, ", ") +
         (symbols.size() > names.size() ? fmt::format(" and {} more", symbols.size() - names.size()) : "");
}

class SymbolCheck {
 public:
  SymbolCheck(const std::vector<Binary>& binaries, const std::vector<std::string>& requirements,
              const LibraryEnvironment& environment, const std::string& machine)
      : environment_(environment),
        linker_(binaries, environment, machine),
        scope_(linker_.wheel_scope()),
        has_system_libraries_(machine == host_arch().text()) {
    linker_.add_to_scope(scope_, environment.preloaded);
    for (const std::string& line : requirements) {
      const std::string package = requirement_name(line);
      if (environment.packages.contains(package)) {
        linker_.add_to_scope(scope_, environment.libraries_of(package));
      } else if (!is_for_an_extra(line) && std::ranges::count(absent_packages_, package) == 0) {
        absent_packages_.push_back(package);
      }
    }
    has_torch_ = linker_.find_library("libc10.so") != nullptr;
  }

  void check(const Binary& binary, Findings& findings) {
    std::vector<std::string> absent = binary.report.needed;
    std::erase_if(absent, [&](const std::string& name) { return linker_.find_library(name) != nullptr; });
    const bool lacks_library = check_needed(binary, absent, findings);

    std::vector<ElfSymbol> certain;
    std::vector<ElfSymbol> uncertain;
    binary.elf->for_each_symbol([&](const ElfSymbol& symbol, int /*index*/) {
      if (symbol.is_defined || symbol.is_weak || is_out_of_sight(symbol) ||
          linker_.resolves(scope_, symbol)) {
        return;
      }
      const bool might_be_elsewhere = lacks_library || !absent_packages_.empty();
      (might_be_elsewhere && !has_known_home(symbol) ? uncertain : certain).push_back(symbol);
    });
    if (!certain.empty()) {
      // Torch and Python are no further software.
      const bool is_excused = binary.is_plug_in && std::ranges::none_of(certain, [](const ElfSymbol& symbol) {
                                return is_torch_symbol(symbol.name) || is_python_symbol(symbol.name);
                              });
      findings.add(is_excused ? Severity::warning : Severity::error, "undefined-symbol",
                   fmt::format("{} needs {}, which nothing defines. {}", binary.report.path,
                               describe(certain), likely_cause(certain)));
    }
    if (!uncertain.empty() && !lacks_library) {
      findings.warning("undefined-symbol", "{} needs {}, which nothing here defines{}", binary.report.path,
                       describe(uncertain), absent_packages_hint());
    }
  }

 private:
  std::string absent_packages_hint() const {
    return fmt::format("; install its dependencies ({}) to find out whether one does",
                       join(absent_packages_, ", "));
  }

  /// Whether one that should be here is not.
  bool check_needed(const Binary& binary, std::vector<std::string> absent, Findings& findings) const {
    std::erase_if(absent, [&](const std::string& name) {
      return is_driver_library(name) || (!has_system_libraries_ && is_system_library(name));
    });
    if (absent.empty()) {
      return false;
    }
    const std::string need =
        fmt::format("{} needs {}, which nothing here provides", binary.report.path, join(absent, ", "));
    if (has_torch_ && std::ranges::any_of(absent, is_torch_library)) {
      findings.error("missing-library",
                     "{}. Likely cause: it was built for a torch with CUDA, and {} has none", need,
                     torch_name());
    } else if (!absent_packages_.empty()) {
      findings.warning("missing-library", "{}{}", need, absent_packages_hint());
    } else if (binary.is_plug_in) {
      findings.warning("missing-library", "{}. The rest of the wheel does without it", need);
    } else {
      findings.error("missing-library",
                     "{}. It may be built for another torch or CUDA version, or lack a Requires-Dist", need);
    }
    return true;
  }

  /// Whether it belongs to the driver, to an interpreter that was not given, or to another CPU's system.
  bool is_out_of_sight(const ElfSymbol& symbol) const {
    return is_driver_symbol(symbol.name) ||
           (environment_.python_version.empty() && is_python_symbol(symbol.name)) ||
           (!has_system_libraries_ && is_system_library(symbol.version.library));
  }

  /// Whether the library that ought to define it is at hand, so that no other would.
  bool has_known_home(const ElfSymbol& symbol) {
    if (!symbol.version.library.empty()) {
      return linker_.find_library(std::string(symbol.version.library)) != nullptr;
    }
    if (is_torch_symbol(symbol.name)) {
      return has_torch_;
    }
    return is_python_symbol(symbol.name) || similar_to(symbol).library != nullptr;
  }

  SimilarSymbol similar_to(const ElfSymbol& symbol) {
    const std::string_view prefix = overload_prefix(symbol.name);
    if (!prefix.empty() && !similar_.contains(prefix) && similar_.size() < kMostSimilarSearches) {
      similar_[prefix] = find_similar(scope_, symbol.name);
    }
    return similar_.contains(prefix) ? similar_[prefix] : SimilarSymbol();
  }

  std::string torch_name() const {
    const auto info = environment_.packages.find("torch");
    return info == environment_.packages.end() ? "this torch"
                                               : replace_all(info->second.stem().string(), "-", " ");
  }

  std::optional<std::string> string_abi_cause(const ElfSymbol& symbol) {
    const bool is_new = has_new_string_abi(symbol.name);
    if (!is_new && !has_old_string_abi(symbol.name)) {
      return std::nullopt;
    }
    const Binary* home = is_torch_symbol(symbol.name) && has_torch_ ? linker_.find_library("libc10.so")
                                                                    : similar_to(symbol).library;
    if (home == nullptr || exports_new_string_abi(*home) == is_new) {
      return std::nullopt;
    }
    return fmt::format(
        "Likely cause: the other C++ string ABI. It was built with _GLIBCXX_USE_CXX11_ABI={:d}, and {} with "
        "{:d}",
        is_new, home->file_name(), !is_new);
  }

  std::string likely_cause(const std::vector<ElfSymbol>& symbols) {
    for (size_t index = 0; index < std::min(symbols.size(), kMostSimilarSearches); ++index) {
      if (const auto cause = string_abi_cause(symbols[index])) {
        return *cause;
      }
    }
    const ElfSymbol& first = symbols.front();
    const SimilarSymbol similar = similar_to(first);
    const std::string instead =
        similar.library == nullptr
            ? ""
            : fmt::format(" ({} has `{}`)", similar.library->file_name(), demangle(similar.name));
    if (std::ranges::any_of(symbols, is_torch_symbol, &ElfSymbol::name)) {
      return has_torch_ ? fmt::format("Likely cause: it was built for another torch version than {}{}",
                                      torch_name(), instead)
                        : "Likely cause: there is no torch here";
    }
    if (is_python_symbol(first.name)) {
      return fmt::format("Likely cause: it was built for another Python than {}",
                         environment_.python_version);
    }
    if (!first.version.library.empty()) {
      return fmt::format("Likely cause: it was built with a newer {}", first.version.library);
    }
    return "Likely cause: a source file or a library was left out of its link" + instead;
  }

  const LibraryEnvironment& environment_;
  Linker linker_;
  Linker::Scope scope_;
  bool has_system_libraries_;
  bool has_torch_ = false;
  std::vector<std::string> absent_packages_;
  std::map<std::string_view, SimilarSymbol> similar_;
};

}  // namespace

void check_symbols(const std::vector<Binary>& binaries, const std::vector<std::string>& requirements,
                   const LibraryEnvironment& environment, Findings& findings) {
  std::map<std::string, SymbolCheck> by_machine;
  for (const Binary& binary : binaries) {
    if (binary.elf) {
      const std::string& machine = binary.report.machine;
      by_machine.try_emplace(machine, binaries, requirements, environment, machine)
          .first->second.check(binary, findings);
    }
  }
}

}  // namespace wheelhouse
