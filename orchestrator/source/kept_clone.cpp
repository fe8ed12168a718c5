#include "source/kept_clone.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "host/cache.hpp"
#include "host/offline.hpp"
#include "net/http_url.hpp"
#include "os/atomic_file.hpp"
#include "os/console.hpp"
#include "os/environment.hpp"
#include "os/files.hpp"
#include "os/mapped_file.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "source/git_address.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kBranches = "refs/heads/*:refs/heads/*";
constexpr const char* kTags = "refs/tags/*:refs/tags/*";
constexpr const char* kListingFile = "last-listing";

fs::path folder_for(const std::string& url) {
  const std::string shown = without_credentials(url);
  return fs::absolute(user_cache_folder()) / "git" /
         fmt::format("{}-{:.16}", percent_encode(repository_name(shown)), sha256_of(shown));
}

FileLock lock_clone(const std::string& url) {
  // Checkouts go on borrowing its objects after the lock has gone.
  use_cache_entry(folder_for(url));
  return {folder_for(url).string() + ".lock", "the clone of " + without_credentials(url)};
}

GitRepository open_or_create(const fs::path& folder) {
  start_libgit();
  GitRepository repository;
  if (fs::exists(folder / "objects/pack") &&
      git_repository_open_bare(repository.out(), folder.c_str()) == 0) {
    return repository;
  }
  const fs::path unfinished = folder.string() + ".new";
  remove_tree(folder);
  remove_tree(unfinished);
  create_repository(unfinished, true);
  fs::rename(unfinished, folder);
  check_git(git_repository_open_bare(repository.out(), folder.c_str()), "open " + folder.string());
  return repository;
}

/// A pack and its index each end in the SHA-1 of all before it.
bool has_own_checksum(const fs::path& file) {
  const MappedFile mapped(Descriptor::open(file, O_RDONLY));
  const std::string_view bytes = mapped.bytes();
  Digest digest("sha1");
  digest.update(bytes.substr(0, bytes.size() - GIT_OID_RAWSZ));
  return bytes.ends_with(digest.bytes());
}

void remove_unfinished_files(const fs::path& folder) {
  for (const fs::path& file : list_folder(folder / "objects/pack")) {
    if (!file.filename().native().starts_with("pack-") || file.extension() == ".lock") {
      remove_tree(file);
    }
  }
  for (const fs::path& file : list_folder(folder)) {
    if (AtomicFile::is_partial(file)) {
      remove_tree(file);
    }
  }
}

}  // namespace

KeptClone::KeptClone(std::string url, const RemoteRefs& refs)
    : url_(std::move(url)), refs_(refs), folder_(folder_for(url_)), lock_(lock_clone(url_)) {
  open();
  remove_unfinished_files(folder_);
}

void KeptClone::open() {
  // libgit2 shares an open pack by its name, so the old handles go first.
  objects_ = {};
  repository_ = {};
  repository_ = open_or_create(folder_);
  check_git(git_repository_odb(objects_.out(), repository_.get()), "open " + folder_.string());
}

bool KeptClone::discard_if_damaged(const std::string& url) {
  const fs::path folder = folder_for(url);
  const FileLock lock = lock_clone(url);
  const auto is_damaged = [](const fs::path& file) {
    return (file.extension() == ".pack" || file.extension() == ".idx") && !has_own_checksum(file);
  };
  if (!fs::is_directory(folder / "objects/pack") ||
      std::ranges::none_of(list_folder(folder / "objects/pack"), is_damaged)) {
    return false;
  }
  warn("the clone {} is damaged; fetching it again", folder.string());
  remove_tree(folder);
  return true;
}

bool KeptClone::has(const std::string& object) const {
  const git_oid id = id_of(object);
  return git_odb_exists(objects_.get(), &id) == 1;
}

RemoteRefs KeptClone::last_listing(const std::string& url) {
  const auto text = read_file_if_present(folder_for(url) / kListingFile);
  if (!text) {
    throw_not_fetched("the git repository " + without_credentials(url));
  }
  RemoteRefs refs;
  for (const std::string& line : split(*text, '\n')) {
    if (const auto words = split_words(line); words.size() == 3) {
      refs[words[2]] = {.object = words[0], .peeled = words[1]};
    }
  }
  return refs;
}

void KeptClone::save_listing() const {
  std::string text;
  for (const auto& [name, ref] : refs_) {
    text += fmt::format("{} {} {}\n", ref.object, ref.peeled, name);
  }
  if (read_file_if_present(folder_ / kListingFile) != text) {
    write_file_atomically(folder_ / kListingFile, text);
  }
}

void KeptClone::fetch_commit(const std::string& commit) {
  if (!is_offline()) {
    download_commit(commit);
    save_listing();
  } else if (!has(commit)) {
    throw_not_fetched(fmt::format("the commit {} of {}", commit, without_credentials(url_)));
  }
}

void KeptClone::download_commit(const std::string& commit) {
  const auto tip = std::ranges::find_if(refs_, [&](const auto& ref) { return ref.second.peeled == commit; });
  if (!has(commit) && tip != refs_.end()) {
    fetch({tip->first, kTags});
  }
  if (!has(commit)) {
    fetch_branches_and_tags();
  } else if (lacks_any("refs/tags/")) {
    fetch({kTags});
  }
  if (has(commit)) {
    return;
  }
  // Asking for a commit by name comes last, as many servers and some proxies refuse it.
  std::string refusal;
  try {
    fetch({commit});
  } catch (const Error& error) {
    refusal = fmt::format(" ({})", error.what());
  }
  if (!has(commit)) {
    throw Error("{} has no commit {} on any branch or tag{}; check that it was pushed and not rebased away",
                without_credentials(url_), commit, refusal);
  }
  record_tips(commit);
}

std::optional<std::string> KeptClone::find_commit(const std::string& digits) {
  fetch_branches_and_tags();
  const git_oid prefix = id_of(digits);
  GitObject object;
  const int status =
      git_object_lookup_prefix(object.out(), repository_.get(), &prefix, digits.size(), GIT_OBJECT_ANY);
  if (status == GIT_EAMBIGUOUS) {
    throw Error("several objects of {} start with {}; give more digits", without_credentials(url_), digits);
  }
  GitObject commit;
  if (status < 0 || git_object_peel(commit.out(), object.get(), GIT_OBJECT_COMMIT) < 0) {
    return std::nullopt;
  }
  return hex_of(*git_object_id(commit.get()));
}

bool KeptClone::lacks_any(std::string_view ref_prefix) const {
  return std::ranges::any_of(
      refs_, [&](const auto& ref) { return ref.first.starts_with(ref_prefix) && !has(ref.second.object); });
}

void KeptClone::fetch_branches_and_tags() {
  if (!is_offline() && (lacks_any("refs/heads/") || lacks_any("refs/tags/"))) {
    fetch({kBranches, kTags});
  }
}

void KeptClone::fetch(const std::vector<std::string>& refspecs) {
  note("fetching {}", without_credentials(url_));
  // A killed process may have fetched objects and not recorded them.
  record_tips();
  download_objects(repository_, url_, refspecs);
  // The new pack may have replaced a damaged one of the same name.
  open();
  record_tips();
}

// The refs serve only to tell the server what is here. Naming them after their objects means that no renamed
// branch or moved tag can clash with them.
void KeptClone::record_tips(const std::string& extra_tip) {
  const fs::path file = folder_ / "packed-refs";
  std::set<std::string> tips{extra_tip};
  for (const std::string& line : split(read_file_if_present(file).value_or(""), '\n')) {
    tips.emplace(split_once(line, " ").first);
  }
  for (const auto& [name, ref] : refs_) {
    if (name == "HEAD" || name.starts_with("refs/heads/") || name.starts_with("refs/tags/")) {
      tips.insert(ref.peeled);
    }
  }
  std::string lines;
  for (const std::string& tip : tips) {
    if (is_full_commit(tip) && has(tip)) {
      lines += fmt::format("{0} refs/kept/{0}\n", tip);
    }
  }
  write_file_atomically(file, lines);
}

}  // namespace wheelhouse
