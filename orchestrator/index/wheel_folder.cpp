#include "index/wheel_folder.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <tuple>

#include "index/hash_cache.hpp"
#include "os/clock.hpp"
#include "os/console.hpp"
#include "os/parallel.hpp"
#include "os/sha256.hpp"
#include "os/text.hpp"
#include "wheel/metadata.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

using namespace std::chrono_literals;

constexpr size_t kProblemsShown = 20;

struct FoundWheel {
  std::string path;
  ListedWheel listed;
  WheelFacts facts;
  /// Empty if the facts must not be cached.
  std::string cache_key;
  bool was_cached = false;
  std::string problem;
};

struct stat status_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    throw_errno("read", path);
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error("{} is not a regular file", path);
  }
  return status;
}

/// A rewrite can keep the size and put the modification time back, but it cannot put back the change time.
std::string cache_key_of(std::string_view file_name, const struct stat& status) {
  return fmt::format("{} {} {} {}.{} {}.{}", file_name, status.st_ino, status.st_size, status.st_mtim.tv_sec,
                     status.st_mtim.tv_nsec, status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

/// Whether the file system's clock has ticked since the last change. Until it has, a rewrite would not show.
bool has_settled(const struct stat& status) {
  const auto changed =
      std::chrono::seconds(status.st_ctim.tv_sec) + std::chrono::nanoseconds(status.st_ctim.tv_nsec);
  const std::chrono::milliseconds longest_tick = status.st_ctim.tv_nsec == 0 ? 2000ms : 20ms;
  return changed + longest_tick < std::chrono::system_clock::now().time_since_epoch();
}

std::string field_of(const MetadataFields& fields, std::string_view name) {
  return replace_all(fields.first(name).value_or(""), "\t", " ");
}

WheelName name_of(const FoundWheel& wheel) {
  try {
    return WheelName::parse(wheel.listed.file_name);
  } catch (const Error& error) {
    throw Error("in {}: {}", wheel.listed.local_file.parent_path().string(), error.what());
  }
}

WheelFacts read_facts(const FoundWheel& wheel) {
  const WheelName name = name_of(wheel);
  const std::string metadata = read_wheel_metadata(wheel.listed.local_file);
  const MetadataFields fields(metadata);
  const std::string package = field_of(fields, "Name");
  const std::string version = field_of(fields, "Version");
  if (package.empty() || version.empty()) {
    throw Error("{}: its METADATA lacks a Name or a Version", wheel.path);
  }
  const bool agrees =
      normalize_package_name(package) == name.package() && Version::parse(version) == name.version;
  return {sha256_of_file(wheel.listed.local_file), sha256_of(metadata), field_of(fields, "Requires-Python"),
          agrees ? "" : fmt::format("{} {}", package, version)};
}

void examine(FoundWheel& wheel, const HashCache& cache) {
  ListedWheel& listed = wheel.listed;
  listed.local_file = wheel.path;
  listed.file_name = wheel.path.substr(wheel.path.rfind('/') + 1);
  const struct stat status = status_of(wheel.path);
  listed.size = status.st_size;
  listed.upload_time = utc_timestamp(status.st_mtim.tv_sec);

  std::string key = cache_key_of(listed.file_name, status);
  if (auto cached = cache.find(key)) {
    wheel.facts = std::move(*cached);
    wheel.was_cached = true;
  } else {
    const bool settled = has_settled(status);
    wheel.facts = read_facts(wheel);
    if (cache_key_of(listed.file_name, status_of(wheel.path)) != key) {
      throw Error("{} changed while it was being read", wheel.path);
    }
    if (!settled) {
      return;
    }
  }
  wheel.cache_key = std::move(key);
}

void update_cache(HashCache& cache, const std::vector<FoundWheel>& wheels) {
  if (wheels.size() == cache.size() && std::ranges::all_of(wheels, &FoundWheel::was_cached)) {
    return;
  }
  for (const FoundWheel& wheel : wheels) {
    if (!wheel.cache_key.empty()) {
      cache.keep(wheel.cache_key, wheel.facts);
    }
  }
  cache.save();
}

/// The wheels by file name. Of identical copies it keeps the oldest; different ones become a problem.
std::vector<FoundWheel*> one_per_name(std::vector<FoundWheel>& wheels) {
  std::vector<FoundWheel*> sorted;
  for (FoundWheel& wheel : wheels) {
    if (wheel.problem.empty()) {
      sorted.push_back(&wheel);
    }
  }
  std::ranges::sort(sorted, {}, [](const FoundWheel* wheel) {
    return std::tie(wheel->listed.file_name, wheel->listed.upload_time, wheel->path);
  });
  std::vector<FoundWheel*> kept;
  for (FoundWheel* wheel : sorted) {
    if (kept.empty() || kept.back()->listed.file_name != wheel->listed.file_name) {
      kept.push_back(wheel);
    } else if (kept.back()->facts.sha256 != wheel->facts.sha256) {
      wheel->problem =
          fmt::format("{} and {} have one name and different contents", kept.back()->path, wheel->path);
    }
  }
  return kept;
}

void refuse_problems(const std::vector<FoundWheel>& wheels) {
  std::vector<std::string> problems;
  for (const FoundWheel& wheel : wheels) {
    if (!wheel.problem.empty()) {
      problems.push_back(wheel.problem);
    }
  }
  const size_t count = problems.size();
  if (count == 0) {
    return;
  }
  std::ranges::sort(problems);
  if (count > kProblemsShown) {
    problems.resize(kProblemsShown);
    problems.push_back(fmt::format("and {} more", count - kProblemsShown));
  }
  throw Error("{} cannot be indexed; replace or move away each file named here, and run again:\n  {}",
              count_of(count, "wheel"), join(problems, "\n  "));
}

ListedWheel take_listed(FoundWheel& wheel) {
  if (!wheel.facts.other_identity.empty()) {
    warn("{}: its METADATA says {}, so pip will refuse it; give the file the name it was built with",
         wheel.path, wheel.facts.other_identity);
  }
  wheel.listed.sha256 = std::move(wheel.facts.sha256);
  wheel.listed.metadata_sha256 = std::move(wheel.facts.metadata_sha256);
  wheel.listed.requires_python = std::move(wheel.facts.requires_python);
  return std::move(wheel.listed);
}

}  // namespace

std::vector<ListedWheel> list_wheel_folder(const fs::path& folder, const fs::path& site) {
  std::vector<std::string> paths = find_wheels(folder, site);
  HashCache cache(folder);
  std::vector<FoundWheel> wheels(paths.size());
  parallel_for(wheels.size(), [&](size_t index) {
    wheels[index].path = std::move(paths[index]);
    try {
      examine(wheels[index], cache);
    } catch (const Error& error) {
      wheels[index].problem = error.what();
    }
  });
  // Before refusing anything, so that one bad wheel does not cost the hashing of all the others.
  update_cache(cache, wheels);
  const std::vector<FoundWheel*> kept = one_per_name(wheels);
  refuse_problems(wheels);

  return collect(kept, [](FoundWheel* wheel) { return take_listed(*wheel); });
}

}  // namespace wheelhouse
