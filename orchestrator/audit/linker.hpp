#pragma once

#include <map>
#include <memory>
#include <vector>

#include "audit/binary.hpp"
#include "audit/library_environment.hpp"

namespace wheelhouse {

/// Finds libraries and symbols for one CPU as the dynamic linker would, but loads nothing.
class Linker {
 public:
  using Scope = std::vector<const Binary*>;

  Linker(const std::vector<Binary>& wheel, const LibraryEnvironment& environment, std::string machine);

  /// The wheel's own first. Null if there is none.
  const Binary* find_library(const std::string& name);
  /// Adds each file that is a readable library for this CPU, and all that it needs.
  void add_to_scope(Scope& scope, const std::vector<fs::path>& files);
  /// The wheel's libraries and all that they need.
  Scope wheel_scope();

  bool resolves(const Scope& scope, const ElfSymbol& wanted);

 private:
  /// A hash of each exported name, and its symbol's index, sorted. The names stay in the mapped file.
  using Exports = std::vector<std::pair<uint32_t, int>>;

  const Binary* open(const fs::path& file);
  void add_with_needs(Scope& scope, const Binary* library);
  const Exports& exports_of(const Binary& library);

  const std::vector<Binary>& wheel_;
  const LibraryEnvironment& environment_;
  std::string machine_;
  std::map<std::string, const Binary*> by_name_;
  std::map<fs::path, std::unique_ptr<Binary>> opened_;
  std::map<const Binary*, Exports> exports_;
};

}  // namespace wheelhouse
