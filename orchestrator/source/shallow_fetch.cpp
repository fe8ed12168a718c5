#include "source/shallow_fetch.hpp"

#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/process.hpp"
#include "os/text.hpp"

namespace wheelhouse {

bool fetch_without_history(const std::string& url, const RemoteRefs& refs, const std::string& commit,
                           const fs::path& folder) {
  Process git{.arguments = split_words("git fetch --quiet --depth 1 --no-tags --no-auto-gc remote-of-row"),
              .folder = folder};
  git.arguments.push_back(commit);
  for (const auto& [name, ref] : refs) {
    if (name.starts_with("refs/tags/") && ref.peeled == commit) {
      git.arguments.push_back(fmt::format("{0}:{0}", name));
    }
  }
  // Not as an argument, where anyone could read its password.
  git.environment["GIT_CONFIG_COUNT"] = "1";
  git.environment["GIT_CONFIG_KEY_0"] = "remote.remote-of-row.url";
  git.environment["GIT_CONFIG_VALUE_0"] = url;
  git.environment["GIT_TERMINAL_PROMPT"] = "0";
  git.environment["GIT_DIR"] = folder / ".git";
  note("fetching one commit of {}", without_credentials(url));
  try {
    output_of(git);
  } catch (const Error& error) {
    note("that failed, so its history is fetched too: {}",
         replace_all(error.what(), url, without_credentials(url)));
    return false;
  }
  return true;
}

}  // namespace wheelhouse
