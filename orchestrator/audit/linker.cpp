#include "audit/linker.hpp"

#include <fcntl.h>

#include <algorithm>

namespace wheelhouse {
namespace {

uint32_t hash_of(std::string_view name) { return static_cast<uint32_t>(std::hash<std::string_view>()(name)); }

bool satisfies(const ElfSymbol& offered, const ElfSymbol& wanted) {
  return offered.name == wanted.name && (wanted.version.name.empty() || offered.version.name.empty() ||
                                         offered.version.name == wanted.version.name);
}

}  // namespace

Linker::Linker(const std::vector<Binary>& wheel, const LibraryEnvironment& environment, std::string machine)
    : wheel_(wheel), environment_(environment), machine_(std::move(machine)) {
  for (const Binary& binary : wheel) {
    if (binary.elf && binary.report.machine == machine_) {
      by_name_.emplace(binary.file_name(), &binary);
      by_name_.emplace(binary.elf->soname(), &binary);
    }
  }
}

const Binary* Linker::open(const fs::path& file) {
  std::error_code absent;
  const auto [entry, is_new] = opened_.try_emplace(fs::canonical(file, absent));
  if (is_new && !absent) {
    try {
      entry->second =
          std::make_unique<Binary>(file, MappedFile(Descriptor::open(file, O_RDONLY | O_NONBLOCK)));
    } catch (const Error&) {
      return nullptr;  // What cannot be read would not load either, and is reported as missing.
    }
  }
  const Binary* library = entry->second.get();
  return library != nullptr && library->elf && library->report.machine == machine_ ? library : nullptr;
}

const Binary* Linker::find_library(const std::string& name) {
  const std::string file_name = fs::path(name).filename();
  const auto [entry, is_new] = by_name_.try_emplace(file_name);
  for (const fs::path& place : is_new ? environment_.find_library(file_name) : std::vector<fs::path>()) {
    entry->second = entry->second != nullptr ? entry->second : open(place);
  }
  return entry->second;
}

void Linker::add_with_needs(Scope& scope, const Binary* library) {
  for (Scope pending = {library}; !pending.empty();) {
    const Binary* next = pending.back();
    pending.pop_back();
    if (next != nullptr && std::ranges::count(scope, next) == 0) {
      scope.push_back(next);
      for (const std::string& name : next->report.needed) {
        pending.push_back(find_library(name));
      }
    }
  }
}

void Linker::add_to_scope(Scope& scope, const std::vector<fs::path>& files) {
  for (const fs::path& file : files) {
    add_with_needs(scope, open(file));
  }
}

Linker::Scope Linker::wheel_scope() {
  Scope scope;
  for (const Binary& binary : wheel_) {
    if (binary.elf && binary.report.machine == machine_) {
      add_with_needs(scope, &binary);
    }
  }
  return scope;
}

const Linker::Exports& Linker::exports_of(const Binary& library) {
  const auto [entry, is_new] = exports_.try_emplace(&library);
  Exports& exports = entry->second;
  if (is_new) {
    library.elf->for_each_symbol([&](const ElfSymbol& symbol, int index) {
      if (symbol.is_defined) {
        exports.emplace_back(hash_of(symbol.name), index);
      }
    });
    std::ranges::sort(exports);
  }
  return exports;
}

bool Linker::resolves(const Scope& scope, const ElfSymbol& wanted) {
  const uint32_t hash = hash_of(wanted.name);
  return std::ranges::any_of(scope, [&](const Binary* library) {
    const auto alike = std::ranges::equal_range(exports_of(*library), hash, {}, &Exports::value_type::first);
    return std::ranges::any_of(
        alike, [&](const auto& found) { return satisfies(library->elf->symbol(found.second), wanted); });
  });
}

}  // namespace wheelhouse
