#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wheelhouse {

/// A PEP 440 version. Spellings of one version compare equal: 1.0, 1.0.0 and v1.00.
class Version {
 public:
  static std::optional<Version> parse(std::string_view text);

  /// The normal form; parsing it gives an equal version.
  std::string text() const;
  const std::vector<uint64_t>& release() const { return release_; }

  /// 1.0rc1 and 1.0.dev2 are pre-releases of 1.0. A pre-release has none of its own.
  bool is_pre_release_of(const Version& base) const;
  /// 1.0.post1 is a post-release of 1.0.
  bool is_post_release_of(const Version& base) const;

  std::weak_ordering operator<=>(const Version& other) const;
  bool operator==(const Version& other) const { return std::is_eq(*this <=> other); }

 private:
  uint64_t epoch_ = 0;
  std::vector<uint64_t> release_;
  /// "a", "b" or "rc", which happen to sort as text, and the number.
  std::optional<std::pair<std::string, uint64_t>> pre_;
  std::optional<uint64_t> post_;
  std::optional<uint64_t> dev_;
  std::vector<std::string> local_;
};

}  // namespace wheelhouse
