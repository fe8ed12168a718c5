#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace wheelhouse {

/// What `wheelhouse explain` prints. The messages come from docs/troubleshooting.md, and tools/docs.py makes
/// the reference pages of the other kinds.
struct Explanation {
  /// "code", "message", "key", "variable" or "recipe".
  std::string kind;
  std::string section;
  /// Variables that go together share an entry, with ", " between them. A `*` stands for any text.
  std::string name;
  std::string meaning;
  /// Such as "default" or "fix", and its text.
  std::vector<std::pair<std::string, std::string>> details;
  std::string page;

  std::vector<std::string> names() const;
  /// A key inside another, such as github.program.url, also goes by its last parts. A message goes by some of
  /// its words, or by a line that has them all.
  bool is_called(std::string_view typed) const;
};

std::vector<Explanation> all_explanations();

}  // namespace wheelhouse
