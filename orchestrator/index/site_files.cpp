#include "index/site_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdio>
#include <unordered_map>

#include "index/layout.hpp"
#include "os/console.hpp"
#include "os/files.hpp"
#include "os/parallel.hpp"
#include "os/sha256.hpp"
#include "wheel/metadata.hpp"

namespace wheelhouse {
namespace {

constexpr const char* kMetadataSuffix = ".metadata";

std::optional<uint64_t> size_of(const Descriptor& folder, const std::string& name) {
  struct stat status{};
  return fstatat(folder.number(), name.c_str(), &status, 0) == 0 ? std::optional<uint64_t>(status.st_size)
                                                                 : std::nullopt;
}

/// Sizes show what a power cut or an interrupted transfer of the site leaves, without reading every wheel.
bool is_in_place(const ListedWheel& wheel, const Descriptor& files) {
  const std::string name = wheel.sha256 + "/" + wheel.file_name;
  const auto size = size_of(files, name);
  if (size && size != wheel.size) {
    warn("the site's {}/{} is damaged; copying it again", kFilesFolder, name);
  }
  return size == wheel.size && (wheel.metadata_sha256.empty() || size_of(files, name + kMetadataSuffix) > 0U);
}

std::string place_of(const ListedWheel& wheel) {
  return wheel.download ? "the store's " + wheel.file_name : display_path(wheel.local_file);
}

// A hard link would be quicker, but would change when someone overwrites the source in place.
void copy_checked(const ListedWheel& wheel, const fs::path& copy) {
  if (wheel.download) {
    wheel.download(copy);
  }
  if (const std::string found = wheel.download ? sha256_of_file(copy) : copy_and_hash(wheel.local_file, copy);
      found != wheel.sha256) {
    throw Error(
        "{} has changed: its sha256 is {}, not {}; put the original back, or wait until it is written",
        place_of(wheel), found, wheel.sha256);
  }
}

void extract_metadata(const ListedWheel& wheel, const fs::path& copy) {
  const std::string metadata = read_wheel_metadata(copy);
  if (const std::string found = sha256_of(metadata); found != wheel.metadata_sha256) {
    throw Error("{}: the sha256 of its METADATA is {}, but {} was recorded; restore its record",
                place_of(wheel), found, wheel.metadata_sha256);
  }
  Descriptor::open(copy.native() + kMetadataSuffix, O_WRONLY | O_CREAT | O_EXCL).write(metadata);
}

void add_wheel(const ListedWheel& wheel, const fs::path& folder, const fs::path& staging) {
  if (mkdir(staging.c_str(), 0777) != 0) {
    throw_errno("create the folder", staging);
  }
  copy_with_metadata(wheel, staging);
  if (std::rename(staging.c_str(), folder.c_str()) != 0) {
    // The folder exists: it has these bytes under another name, or is being repaired.
    make_folders(folder);
    for (const fs::path& file : list_folder(staging)) {
      move_file(file, folder / file.filename());
    }
  }
}

}  // namespace

std::vector<const ListedWheel*> wheels_to_hold(const Listing& listing) {
  std::vector<const ListedWheel*> wheels;
  std::unordered_multimap<std::string_view, std::string_view> names_by_hash;
  const auto add = [&](const std::vector<ListedWheel>& tree) {
    for (const ListedWheel& wheel : tree) {
      auto [seen, end] = names_by_hash.equal_range(wheel.sha256);
      while (seen != end && seen->second != wheel.file_name) {
        ++seen;
      }
      if (wheel.url.empty() && seen == end) {
        names_by_hash.emplace(wheel.sha256, wheel.file_name);
        wheels.push_back(&wheel);
      }
    }
  };
  add(listing.default_tree);
  for (const auto& [stack, tree] : listing.trees) {
    add(tree);
  }
  return wheels;
}

void copy_with_metadata(const ListedWheel& wheel, const fs::path& folder) {
  const fs::path copy = folder / wheel.file_name;
  copy_checked(wheel, copy);
  if (!wheel.metadata_sha256.empty()) {
    extract_metadata(wheel, copy);
  }
}

void add_site_files(const Listing& listing, const fs::path& site, const fs::path& staging) {
  const std::vector<const ListedWheel*> wheels = wheels_to_hold(listing);
  if (wheels.empty()) {
    return;
  }
  const fs::path files = site / kFilesFolder;
  make_folders(files);
  make_folders(staging);
  const Descriptor open_files = Descriptor::open(files, O_RDONLY | O_DIRECTORY);
  parallel_for(wheels.size(), [&](size_t index) {
    const ListedWheel& wheel = *wheels[index];
    if (!is_in_place(wheel, open_files)) {
      add_wheel(wheel, files / wheel.sha256, staging / std::to_string(index));
    }
  });
}

}  // namespace wheelhouse
