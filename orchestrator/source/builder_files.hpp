#pragma once

#include <map>
#include <set>
#include <string>

#include "config/config.hpp"

namespace wheelhouse {

/// The files of the repository that a script names, and those that they name in turn. Nothing is run or
/// interpreted: any word that fits a file counts, since one too many costs a rebuild and one too few keeps a
/// stale wheel. docs/reference/builders.md has the rule. Paths are relative to the repository.
class BuilderFiles {
 public:
  BuilderFiles(const Config& config, fs::path builder);

  /// The files that the words of one line of `script` name.
  std::set<fs::path> named_in(std::string_view line, const fs::path& script);

  /// The builder itself included.
  std::set<fs::path> files;
  /// For the shared scripts among them, the digest of the parts that are used.
  std::map<fs::path, std::string> digests;

 private:
  void add(const fs::path& file);
  void add_called_functions();
  std::vector<fs::path> places_of(std::string word, const fs::path& script);

  const Config& config_;
  fs::path builder_;
  /// Each text with its script: all of it, or of a shared script the parts that some word has named.
  std::vector<std::pair<fs::path, std::string>> texts_;
  std::set<std::string> words_;
  /// Those that a word has named, and that a variable may therefore hold.
  std::set<fs::path> folders_{""};
  std::map<fs::path, std::map<std::string, std::string>> uncalled_;
};

}  // namespace wheelhouse
