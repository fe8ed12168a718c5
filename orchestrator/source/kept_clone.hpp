#pragma once

#include <optional>
#include <string>

#include "os/file_lock.hpp"
#include "source/git_remote.hpp"

namespace wheelhouse {

/// A remote's objects, kept in the user's cache so that the next fetch is small. Locked while this lives.
///
/// It only ever gains whole packs, and its refs are one file that is replaced whole. So a killed process
/// leaves nothing to repair, and checkouts may go on borrowing its objects without the lock.
class KeptClone {
 public:
  /// `refs` is the remote's listing, and must outlive this object.
  KeptClone(std::string url, const RemoteRefs& refs);

  /// Deletes the remote's clone if one of its packs is damaged, and says so. It reads them all, so it is for
  /// after a failure. No KeptClone of that remote may be alive in this process.
  static bool discard_if_damaged(const std::string& url);

  /// The remote's listing as it was when a commit was last fetched, for use offline.
  static RemoteRefs last_listing(const std::string& url);

  /// Fetches what is missing of the commit and of the remote's tags.
  void fetch_commit(const std::string& commit);
  /// The commit that these first digits stand for, if the remote has one.
  std::optional<std::string> find_commit(const std::string& digits);

  bool has(const std::string& object) const;
  const fs::path& folder() const { return folder_; }

 private:
  void open();
  void download_commit(const std::string& commit);
  void save_listing() const;
  bool lacks_any(std::string_view ref_prefix) const;
  void fetch_branches_and_tags();
  void fetch(const std::vector<std::string>& refspecs);
  void record_tips(const std::string& extra_tip = "");

  std::string url_;
  const RemoteRefs& refs_;
  fs::path folder_;
  FileLock lock_;
  GitRepository repository_;
  GitHandle<git_odb, git_odb_free> objects_;
};

}  // namespace wheelhouse
