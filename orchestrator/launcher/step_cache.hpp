#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// What nvcc's front end and assembler made for one file and one GPU, by a hash of all that they read. ccache
/// cannot keep these: it knows neither program, and stores only whole objects.
class StepCache {
 public:
  using Entry = std::vector<std::string>;

  explicit StepCache(const fs::path& store) : folder_(store / "steps") {}

  /// Nothing if it is missing or damaged.
  std::optional<Entry> find(const std::string& key) const;
  void add(const std::string& key, const Entry& entry) const;

  /// While a file's object comes from ccache, its steps are not asked for. These two make them count as used
  /// all the same, so that they are still at hand, on any machine, when the GPU list changes.
  void record_steps_of(const std::string& source, const std::vector<std::string>& keys) const;
  void renew_steps_of(const std::string& source) const;

  /// Removes what was used longest ago, until the rest fits.
  void trim(uint64_t most_bytes = 5ULL << 30) const;

 private:
  fs::path list_of(const std::string& source) const;

  fs::path folder_;
};

}  // namespace wheelhouse
