#include "source/git_remote.hpp"

#include <git2/sys/repository.h>

#include <span>

#include "net/http.hpp"
#include "net/http_url.hpp"
#include "os/environment.hpp"
#include "os/interrupt.hpp"
#include "os/text.hpp"
#include "source/git_http.hpp"

namespace wheelhouse {
namespace {

std::vector<fs::path> ssh_key_files() {
  std::vector<fs::path> files;
  for (const char* name : {"id_ed25519", "id_ecdsa", "id_rsa"}) {
    const fs::path file = fs::path(environment_variable("HOME").value_or("/")) / ".ssh" / name;
    if (std::error_code ignored; fs::exists(file, ignored)) {
      files.push_back(file);
    }
  }
  return files;
}

class Connection {
 public:
  Connection(const GitRepository& repository, const std::string& url, const fs::path& spool_folder)
      : url_(url), http_(config_of(repository), spool_folder) {
    check(git_remote_create_anonymous(remote_.out(), repository.get(), url.c_str()));
    options_.download_tags = GIT_REMOTE_DOWNLOAD_TAGS_NONE;
    options_.callbacks.payload = this;
    options_.callbacks.transport = choose_transport;
    options_.callbacks.credentials = next_ssh_credential;
    options_.callbacks.transfer_progress = [](const git_indexer_progress* /*progress*/, void* /*self*/) {
      return interrupt_is_pending() ? -1 : 0;
    };
  }

  RemoteRefs list() {
    check(git_remote_connect(remote_.get(), GIT_DIRECTION_FETCH, &options_.callbacks, nullptr, nullptr));
    const git_remote_head** heads = nullptr;
    size_t count = 0;
    check(git_remote_ls(&heads, &count, remote_.get()));
    RemoteRefs refs;
    for (const git_remote_head* head : std::span(heads, count)) {
      const std::string name = head->name;
      if (name.ends_with("^{}")) {
        refs[name.substr(0, name.size() - 3)].peeled = hex_of(head->oid);
      } else {
        refs[name] = {.object = hex_of(head->oid), .peeled = hex_of(head->oid)};
      }
    }
    // What an empty repository lists.
    refs.erase("capabilities");
    return refs;
  }

  void download(std::vector<std::string>& refspecs) {
    std::vector<char*> pointers = collect(refspecs, [](std::string& refspec) { return refspec.data(); });
    const git_strarray array{pointers.data(), pointers.size()};
    check(git_remote_download(remote_.get(), &array, &options_));
  }

 private:
  /// Leaving `transport` unset lets libgit2 choose.
  static int choose_transport(git_transport** transport, git_remote* remote, void* self) {
    const std::string url = to_lower(git_remote_url(remote));
    const bool is_http = url.starts_with("http://") || url.starts_with("https://");
    return is_http ? static_cast<Connection*>(self)->http_.make_transport(transport, remote) : 0;
  }

  /// Called until one is accepted: the agent first, then each of the usual key files.
  static int next_ssh_credential(git_credential** credential, const char* /*url*/, const char* user,
                                 unsigned allowed, void* self) {
    user = user == nullptr ? "git" : user;
    if ((allowed & GIT_CREDENTIAL_USERNAME) != 0) {
      return git_credential_username_new(credential, user);
    }
    const size_t attempt = static_cast<Connection*>(self)->ssh_attempts_++;
    if (attempt == 0) {
      return git_credential_ssh_key_from_agent(credential, user);
    }
    const std::vector<fs::path> files = ssh_key_files();
    return attempt > files.size()
               ? GIT_EAUTH
               : git_credential_ssh_key_new(credential, user, nullptr, files[attempt - 1].c_str(), nullptr);
  }

  void check(int status) const {
    if (status >= 0) {
      return;
    }
    throw_if_interrupted();
    http_.rethrow_failure();
    const std::string shown = without_credentials(url_);
    if (status == GIT_EAUTH) {
      throw Error("{} accepted no key of the SSH agent or of ~/.ssh; add one with ssh-add", shown);
    }
    const std::string cause = replace_all(last_git_error(), url_, shown);
    if (status == GIT_EEOF) {
      throw TransientError("the connection to {} was cut: {}", shown, cause);
    }
    throw Error("cannot read the git repository {}: {}", shown, cause);
  }

  std::string url_;
  GitHttp http_;
  git_fetch_options options_ = GIT_FETCH_OPTIONS_INIT;
  size_t ssh_attempts_ = 0;
  GitHandle<git_remote, git_remote_free> remote_;
};

}  // namespace

RemoteRefs list_remote(const std::string& url) {
  start_libgit();
  // It has no files; a remote finds the user's configuration through it.
  GitRepository repository;
  check_git(git_repository_new(repository.out()), "start libgit2");
  return with_retries([&] { return Connection(repository, url, {}).list(); });
}

void download_objects(const GitRepository& repository, const std::string& url,
                      std::vector<std::string> refspecs) {
  with_retries(
      [&] { Connection(repository, url, git_repository_path(repository.get())).download(refspecs); });
}

}  // namespace wheelhouse
