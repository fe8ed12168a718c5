#include <algorithm>

#include "host/offline.hpp"
#include "net/http_url.hpp"
#include "os/console.hpp"
#include "os/text.hpp"
#include "source/git_address.hpp"
#include "source/git_source.hpp"
#include "source/kept_clone.hpp"

namespace wheelhouse {
namespace {

/// In git's own order, which puts a tag before a branch.
std::optional<std::string> commit_by_name(const RemoteRefs& refs, const std::string& ref) {
  for (const char* prefix : {"", "refs/", "refs/tags/", "refs/heads/"}) {
    const auto found = refs.find(prefix + ref);
    if (found == refs.end()) {
      continue;
    }
    const auto branch = refs.find("refs/heads/" + ref);
    if (branch != refs.end() && branch->second.peeled != found->second.peeled) {
      warn("'{}' is taken to mean {}; write {} for the branch", ref, found->first, branch->first);
    }
    return found->second.peeled;
  }
  return std::nullopt;
}

std::string advice_for_missing(const RemoteRefs& refs, const std::string& ref) {
  std::vector<std::string> names;
  std::string default_branch;
  for (const auto& [name, target] : refs) {
    const bool is_branch = name.starts_with("refs/heads/");
    if (is_branch || name.starts_with("refs/tags/")) {
      names.emplace_back(split_once(split_once(name, "/").second, "/").second);
    }
    if (is_branch && refs.contains("HEAD") && refs.at("HEAD").object == target.object) {
      default_branch = names.back();
    }
  }
  // The usual slips come before mere nearness, which would offer v1.2.1 for 1.2.0.
  const auto slip = std::ranges::find_if(names, [&](const std::string& name) {
    return name == "v" + ref || "v" + name == ref || "origin/" + name == ref;
  });
  if (const auto near = slip == names.end() ? closest_match(ref, names) : *slip) {
    return fmt::format("did you mean '{}'?", *near);
  }
  if (names.empty()) {
    return "the repository is empty";
  }
  return default_branch.empty() ? "`git ls-remote` lists what it has"
                                : fmt::format("its HEAD is at '{}'", default_branch);
}

}  // namespace

const RemoteRefs& GitSources::refs_of(const std::string& url) {
  return listings_.get(url, [&] { return is_offline() ? KeptClone::last_listing(url) : list_remote(url); });
}

std::string GitSources::resolve(const std::string& url, const std::string& ref) {
  return commits_.get(url + '\n' + ref, [&] { return look_up(url, ref); });
}

std::string GitSources::look_up(const std::string& url, const std::string& ref) {
  const RemoteRefs& refs = refs_of(url);
  if (is_full_commit(ref)) {
    const std::string id = to_lower(ref);
    const auto tip = std::ranges::find_if(refs, [&](const auto& each) { return each.second.object == id; });
    return tip == refs.end() ? id : tip->second.peeled;
  }
  std::optional<std::string> commit = commit_by_name(refs, ref);
  if (!commit && could_be_commit(ref)) {
    commit = KeptClone(url, refs).find_commit(ref);
    if (!commit && KeptClone::discard_if_damaged(url)) {
      commit = KeptClone(url, refs).find_commit(ref);
    }
  }
  if (!commit && is_offline()) {
    throw_not_fetched(fmt::format("the ref '{}' of {}", ref, without_credentials(url)));
  }
  if (!commit) {
    throw Error("{} has no branch, tag or commit '{}'; {}", without_credentials(url), ref,
                advice_for_missing(refs, ref));
  }
  return *commit;
}

}  // namespace wheelhouse
