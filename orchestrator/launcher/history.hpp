#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// What compiling one file took.
struct CompileCost {
  std::string name;
  bool is_cuda = false;
  uint64_t milliseconds = 0;
  /// In bytes, over all of the compiler's processes.
  uint64_t peak = 0;
  int threads = 1;

  std::string line() const;
  /// Passes over lines that are damaged: the history only guides estimates.
  static std::vector<CompileCost> parse_lines(std::string_view text);
};

/// The costs of a component's files in earlier builds. Each has a file of its own, so that the histories of
/// several machines merge by copying.
class CompileHistory {
 public:
  explicit CompileHistory(const fs::path& store) : folder_(store / "history") {}

  void record(const CompileCost& cost) const;
  std::optional<CompileCost> find(const std::string& name) const;
  std::vector<CompileCost> all() const;

  /// Its own peak if that is known, else the greatest of its kind, else a cautious guess.
  uint64_t expected_memory(const std::string& name, bool is_cuda, int threads) const;

  /// The files of the last build that finished. Shards never change this list, so all of them, wherever and
  /// whenever they start, divide the same one.
  std::vector<CompileCost> last_whole_build() const;
  void record_whole_build(const std::vector<std::string>& names) const;

  const fs::path& folder() const { return folder_; }

 private:
  fs::path file_of(const std::string& name) const;

  fs::path folder_;
};

}  // namespace wheelhouse
