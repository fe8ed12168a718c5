#include <algorithm>

#include "host/offline.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "source/git_address.hpp"
#include "source/git_lfs.hpp"
#include "source/git_source.hpp"
#include "source/kept_clone.hpp"
#include "source/shallow_fetch.hpp"

namespace wheelhouse {
namespace {

void configure(const GitRepository& repository, const std::string& key, const std::string& value) {
  check_git(git_config_set_string(config_of(repository).get(), key.c_str(), value.c_str()),
            fmt::format("set {} in {}", key, git_repository_path(repository.get())));
}

void create_empty_repository(const fs::path& folder) {
  const GitRepository fresh = create_repository(folder, false);
  // The same commit must give the same bytes, whatever the user's own settings.
  configure(fresh, "core.autocrlf", "false");
  configure(fresh, "core.eol", "lf");
  configure(fresh, "core.symlinks", "true");
  configure(fresh, "core.attributesFile", "/dev/null");
}

/// Lends a repository the clone's objects, and gives it the remote's tags.
void borrow_objects(const fs::path& folder, const KeptClone& clone, const RemoteRefs& refs) {
  std::string tags;
  for (const auto& [name, ref] : refs) {
    if (name.starts_with("refs/tags/") && clone.has(ref.object)) {
      tags += fmt::format("{} {}\n", ref.object, name);
    }
  }
  write_file(folder / ".git/packed-refs", tags);
  write_file(folder / ".git/objects/info/alternates", (clone.folder() / "objects").string() + "\n");
}

/// Returns the commit's time.
int64_t write_files(const GitRepository& repository, const std::string& commit, const fs::path& clone) {
  const git_oid id = id_of(commit);
  GitHandle<git_commit, git_commit_free> object;
  check_git(git_commit_lookup(object.out(), repository.get(), &id),
            fmt::format("use {} as a commit", commit));
  git_checkout_options options = GIT_CHECKOUT_OPTIONS_INIT;
  options.checkout_strategy = GIT_CHECKOUT_FORCE;
  if (git_repository_set_head_detached(repository.get(), &id) < 0 ||
      git_checkout_head(repository.get(), &options) < 0) {
    throw Error("cannot check out {}: {}; if the clone {} is damaged, delete it and it is fetched again",
                commit, last_git_error(), clone.string());
  }
  return git_commit_time(object.get());
}

/// The commit that each submodule's path is pinned to.
std::map<fs::path, std::string> pinned_commits(const GitRepository& repository) {
  const GitIndex index = index_of(repository);
  std::map<fs::path, std::string> commits;
  for (size_t i = 0; i < git_index_entrycount(index.get()); ++i) {
    const git_index_entry* entry = git_index_get_byindex(index.get(), i);
    if (entry->mode == GIT_FILEMODE_COMMIT) {
      commits[entry->path] = hex_of(entry->id);
    }
  }
  return commits;
}

/// Without its submodules. Returns the commit's time.
int64_t check_out_files(GitRepository& repository, const std::string& url, const RemoteRefs& refs,
                        const std::string& commit, const fs::path& folder, History history) {
  create_empty_repository(folder);
  fs::path clone_folder;
  {
    // One lock at a time, so that two processes with the same submodules cannot deadlock.
    KeptClone clone(url, refs);
    clone_folder = clone.folder();
    if (history == History::whole || is_offline() || clone.has(commit) ||
        !fetch_without_history(url, refs, commit, folder)) {
      clone.fetch_commit(commit);
      borrow_objects(folder, clone, refs);
    }
  }
  check_git(git_repository_open(repository.out(), folder.c_str()), "open " + folder.string());
  configure(repository, "remote.origin.url", without_credentials(url));
  const int64_t time = write_files(repository, commit, clone_folder);
  fetch_lfs_files(repository, url, clone_folder / "lfs");
  return time;
}

}  // namespace

GitCheckout GitSources::check_out(const std::string& url, const std::string& commit, const fs::path& folder,
                                  History history) {
  const RemoteRefs& refs = refs_of(url);
  GitRepository repository;
  GitCheckout checkout{.repositories = {folder}};
  try {
    checkout.commit_time = check_out_files(repository, url, refs, commit, folder, history);
  } catch (const Error&) {
    // libgit2 shares an open pack among all repositories that name it.
    repository = GitRepository();
    if (!KeptClone::discard_if_damaged(url)) {
      throw;
    }
    remove_tree(folder);
    checkout.commit_time = check_out_files(repository, url, refs, commit, folder, history);
  }

  const std::vector<Submodule> submodules = read_submodules(folder);
  for (const auto& [path, pinned] : pinned_commits(repository)) {
    const auto submodule = std::ranges::find(submodules, path, &Submodule::path);
    if (submodule == submodules.end() || submodule->url.empty()) {
      warn("{} gives no URL for its submodule {}, which stays empty", without_credentials(url),
           path.string());
    } else if (!submodule->skipped) {
      try {
        const std::string address = submodule_url(url, submodule->url);
        configure(repository, fmt::format("submodule.{}.url", submodule->name), without_credentials(address));
        std::ranges::copy(check_out(address, pinned, folder / path, history).repositories,
                          std::back_inserter(checkout.repositories));
      } catch (const Error& error) {
        throw Error("submodule {}: {}", path.string(), error.what());
      }
    }
  }
  return checkout;
}

void hide_changes_from_git(const GitCheckout& checkout) {
  for (const fs::path& folder : checkout.repositories) {
    const std::string action = "update the index of " + folder.string();
    GitRepository repository;
    check_git(git_repository_open(repository.out(), folder.c_str()), action);
    const GitIndex index = index_of(repository);
    GitHandle<git_diff, git_diff_free> changes;
    check_git(git_diff_index_to_workdir(changes.out(), repository.get(), index.get(), nullptr), action);
    for (size_t i = 0; i < git_diff_num_deltas(changes.get()); ++i) {
      const char* path = git_diff_get_delta(changes.get(), i)->old_file.path;
      git_index_entry entry = *git_index_get_bypath(index.get(), path, 0);
      entry.flags |= GIT_INDEX_ENTRY_VALID;  // What `git update-index --assume-unchanged` sets.
      check_git(git_index_add(index.get(), &entry), action);
    }
    check_git(git_index_write(index.get()), action);
  }
}

}  // namespace wheelhouse
