#pragma once

#include <set>
#include <string>
#include <vector>

#include "matrix/row.hpp"

namespace wheelhouse {

/// Where versions.yaml and what it names lie in the repository, as a job that has checked it out sees them.
class CheckoutLayout {
 public:
  explicit CheckoutLayout(const Config& config);

  /// The top of the git repository, or versions.yaml's folder if it is in none.
  const fs::path& top() const { return top_; }
  /// A path of versions.yaml, relative to the top.
  std::string from_top(const fs::path& path) const;
  /// Whether the repository is wheelhouse's own, or a fork of it.
  bool holds_program() const;
  /// `paths` filters for every file here that can change one of these rows.
  std::set<std::string> watched_paths(const std::vector<Row>& rows) const;

 private:
  const Config& config_;
  fs::path top_;
};

/// The branch or path filter that matches only this text.
std::string literal_pattern(std::string_view text);

}  // namespace wheelhouse
