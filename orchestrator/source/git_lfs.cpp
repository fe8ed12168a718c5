#include "source/git_lfs.hpp"

#include "host/offline.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/process.hpp"
#include "os/text.hpp"
#include "wheel/lfs_pointer.hpp"

namespace wheelhouse {
namespace {

std::vector<std::string> pointers_in(const GitRepository& checkout) {
  const fs::path folder = git_repository_workdir(checkout.get());
  const GitIndex index = index_of(checkout);
  std::vector<std::string> paths;
  bool uses_lfs = false;
  for (size_t i = 0; i < git_index_entrycount(index.get()); ++i) {
    const git_index_entry* entry = git_index_get_byindex(index.get(), i);
    if (entry->mode != GIT_FILEMODE_BLOB && entry->mode != GIT_FILEMODE_BLOB_EXECUTABLE) {
      continue;
    }
    if (std::string_view(entry->path).ends_with(".gitattributes")) {
      uses_lfs = uses_lfs || contains(read_file(folder / entry->path), "filter=lfs");
    }
    paths.emplace_back(entry->path);
  }
  std::erase_if(paths, [&](const std::string& path) {
    return !uses_lfs || fs::file_size(folder / path) > kLargestLfsPointer ||
           !is_lfs_pointer(read_file(folder / path));
  });
  return paths;
}

/// Returns the cause to give for any pointer that is left.
std::string pull(const GitRepository& checkout, const std::string& url, const fs::path& storage) {
  if (!find_program("git-lfs") || !find_program("git")) {
    return "git-lfs is not installed";
  }
  if (is_one_of(environment_variable("GIT_LFS_SKIP_SMUDGE").value_or(""), {"1", "true"})) {
    return "GIT_LFS_SKIP_SMUDGE is set";
  }
  // The URL may hold credentials, so it is neither an argument nor written down.
  Process git{.arguments = {"sh", "-c",
                            "git config lfs.storage \"$STORAGE\" && git lfs install --local --skip-repo && "
                            "git --config-env remote.origin.url=REMOTE lfs $ACTION"},
              .folder = git_repository_workdir(checkout.get())};
  git.environment["STORAGE"] = fs::absolute(storage).string();
  git.environment["ACTION"] = is_offline() ? "checkout" : "pull origin";
  git.environment["REMOTE"] = url;
  git.environment.insert_or_assign("GIT_TERMINAL_PROMPT", std::string("0"));
  std::erase_if(git.environment, [](const auto& variable) {
    return is_one_of(variable.first, {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"});
  });
  const CapturedOutput output = capture_output(git);
  const std::vector<std::string> lines =
      split_words(replace_all(output.err, url, without_credentials(url)), "\n");
  return output.exit.succeeded() || lines.empty() ? "git-lfs did not fetch them"
                                                  : fmt::format("git-lfs says: {}", lines.front());
}

}  // namespace

void fetch_lfs_files(const GitRepository& checkout, const std::string& url, const fs::path& storage) {
  if (pointers_in(checkout).empty()) {
    return;
  }
  const std::string cause = pull(checkout, url, storage);
  if (const std::vector<std::string> left = pointers_in(checkout); !left.empty()) {
    warn(
        "{} keeps {} in Git LFS, such as {}, and only pointers were checked out: {}. A wheel that holds a "
        "pointer will be refused",
        without_credentials(url), count_of(left.size(), "file"), left.front(), cause);
  }
}

}  // namespace wheelhouse
