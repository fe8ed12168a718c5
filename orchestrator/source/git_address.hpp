#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "matrix/row.hpp"

namespace wheelhouse {

/// An entry of .gitmodules.
struct Submodule {
  std::string name;
  fs::path path;
  /// As written, so perhaps relative.
  std::string url;
  /// `update = none`: git leaves it out of a recursive clone.
  bool skipped = false;
};

/// Empty if the folder has no .gitmodules.
std::vector<Submodule> read_submodules(const fs::path& folder);
/// Resolves a URL that starts with "./" or "../" as git does. Any other comes back as it is.
std::string submodule_url(const std::string& parent_url, std::string_view url);

/// "demo" for "https://host/owner/demo.git".
std::string repository_name(std::string_view url);

/// Whether git would take it for a commit, shortened or not.
bool could_be_commit(std::string_view ref);
bool is_full_commit(std::string_view ref);

/// The entry of the repository's .gitmodules that the row's `path` is or lies in.
std::optional<Submodule> submodule_of(const Config& config, const Row& row);
/// For a row with `url` or a submodule. It may hold credentials.
std::string remote_url(const Config& config, const Row& row);
/// Where the row's builder runs, relative to the top of its checkout.
fs::path inner_folder(const Config& config, const Row& row, const fs::path& checkout);

}  // namespace wheelhouse
