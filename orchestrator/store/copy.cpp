#include "store/copy.hpp"

#include <set>

#include "os/console.hpp"
#include "os/files.hpp"
#include "os/sha256.hpp"
#include "os/temporary_folder.hpp"
#include "store/catalog.hpp"

namespace wheelhouse {
namespace {

struct StoredFile {
  const StoredRelease* release;
  const Asset* asset;
  std::string sha256;
};

/// By tag and name.
using Hashes = std::map<std::pair<std::string, std::string>, std::string>;

Hashes recorded_hashes(const Catalog& catalog) {
  Hashes hashes;
  for (const Record& record : catalog.records()) {
    for (const RecordedWheel& wheel : record.wheels) {
      hashes[{wheel.release, wheel.name.text()}] = wheel.sha256;
      hashes[{wheel.release, wheel.name.text() + ".metadata"}] = wheel.metadata_sha256;
    }
  }
  return hashes;
}

/// Records come last, so that a copy which is cut short lists no wheel that is missing or should be yanked.
std::vector<StoredFile> files_to_copy(Store& store, const Catalog& catalog) {
  const Hashes hashes = recorded_hashes(catalog);
  std::vector<StoredFile> files;
  std::vector<StoredFile> records;
  for (const StoredRelease& release : catalog.releases()) {
    for (const Asset& asset : release.assets) {
      if (const auto hash = hashes.find({release.tag, asset.name}); hash != hashes.end()) {
        files.push_back({&release, &asset, hash->second});
      } else if (is_record_name(asset.name) || YankNote::from_name(asset.name)) {
        (is_record_name(asset.name) ? records : files)
            .push_back({&release, &asset, sha256_of(store.read_text(asset))});
      } else if (asset.name.ends_with(".whl")) {
        warn("{}/{} has no record, so it is not copied{}", release.tag, asset.name,
             release.is_foreign ? "; `wheelhouse publish` adopts the releases that versions.yaml names" : "");
      }
    }
  }
  files.insert(files.end(), records.begin(), records.end());
  return files;
}

class Copy {
 public:
  Copy(Store& from, Store& to)
      : from_(from),
        to_(to),
        source_(Catalog::read(from)),
        target_(Catalog::read(to)),
        known_(recorded_hashes(target_)) {}

  size_t run() {
    std::vector<StoredFile> files = files_to_copy(from_, source_);
    require_one_history();
    std::erase_if(files, [&](const StoredFile& file) { return is_there(file); });
    for (const StoredFile& file : files) {
      add(file);
    }
    to_.finish_adding();
    return files.size();
  }

 private:
  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error("{} cannot be copied into {}: {}. Copy it to an empty store", from_.name(), to_.name(),
                cause);
  }

  /// If a row was published anew on both sides, nothing says which build is the current one.
  void require_one_history() const {
    for (const Record& record : source_.records()) {
      const Catalog::RecordRange theirs = target_.history(record.slot);
      const auto is_rival = [&](const Record& other) {
        return other.serial == record.serial &&
               std::ranges::count(source_.history(record.slot), other.file_name(), &Record::file_name) == 0;
      };
      if (std::ranges::any_of(theirs, is_rival)) {
        refuse(fmt::format("each has published builds of {} that the other lacks", record.slot.component));
      }
    }
  }

  std::string sha256_there(const std::string& tag, const Asset& asset) {
    if (const auto known = known_.find({tag, asset.name}); known != known_.end()) {
      return known->second;
    }
    return asset.name.ends_with(".json") ? sha256_of(to_.read_text(asset)) : to_.sha256(asset);
  }

  /// An Error if its name stands for other bytes there, in whichever release.
  bool is_there(const StoredFile& file) {
    const std::string& name = file.asset->name;
    const StoredRelease* same_tag = target_.find_release(file.release->tag);
    if (same_tag != nullptr && same_tag->is_foreign) {
      refuse(fmt::format("that has a release {} which wheelhouse did not make", same_tag->tag));
    }
    std::vector<const StoredRelease*> releases = {same_tag};
    if (name.ends_with(".whl")) {
      releases = target_.releases_with(package_of(name));
    }
    for (const StoredRelease* release : releases) {
      const Asset* other = release == nullptr ? nullptr : release->find(name);
      if (other != nullptr &&
          (other->size != file.asset->size || sha256_there(release->tag, *other) != file.sha256)) {
        refuse(fmt::format("{}/{} has other bytes there", release->tag, name));
      }
    }
    return same_tag != nullptr && same_tag->find(name) != nullptr;
  }

  void add(const StoredFile& file) {
    const auto& [release, asset, sha256] = file;
    const TemporaryFolder folder;
    const fs::path copy = folder / asset->name;
    if (asset->name.ends_with(".json")) {
      write_file(copy, from_.read_text(*asset));
    } else {
      from_.download(*asset, copy);
    }
    if (sha256_of_file(copy) != sha256) {
      throw Error("{}/{}/{} does not have the recorded sha256; restore it, or delete it to copy the rest",
                  from_.name(), release->tag, asset->name);
    }
    if (target_.find_release(release->tag) == nullptr && prepared_.insert(release->tag).second) {
      to_.prepare_release(
          {release->tag, release->title.empty() ? release->tag : release->title, release->notes});
    }
    if (!to_.add(release->tag, copy)) {
      throw Error("someone else has just added {}/{} to {}; run the command again", release->tag, asset->name,
                  to_.name());
    }
    if (asset->name.ends_with(".whl")) {
      print_result("copied {}/{}", release->tag, asset->name);
    }
  }

  Store& from_;
  Store& to_;
  Catalog source_;
  Catalog target_;
  Hashes known_;
  std::set<std::string> prepared_;
};

}  // namespace

size_t copy_store(Store& from, Store& to) {
  from.require_existing();
  const std::optional<FileLock> lock = to.lock();
  return Copy(from, to).run();
}

}  // namespace wheelhouse
