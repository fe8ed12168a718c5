#pragma once

#include <map>
#include <string>
#include <vector>

#include "os/error.hpp"

namespace wheelhouse {

/// The files of builder functions that wheelhouse writes into a repository.
constexpr std::array<std::string_view, 2> kSharedScripts = {"common.sh", "project_requirements.sh"};

/// Such a file in parts, without comments and blank lines. A row depends only on the parts that it uses, so
/// the file can grow. Whatever is not plainly a function belongs to the top level, which every row uses.
struct SharedScript {
  explicit SharedScript(std::string_view text);

  std::string top_level;
  std::map<std::string, std::string> functions;
};

/// Stands for these parts of a shared script in a fingerprint.
std::string digest_of_parts(const fs::path& script, const std::vector<std::string>& parts);

}  // namespace wheelhouse
