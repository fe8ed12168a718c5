#include "index/store_listing.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <tuple>

#include "os/console.hpp"
#include "wheel/name.hpp"

namespace wheelhouse {
namespace {

/// How much a wheel is wanted, least first.
enum class Standing {
  /// In a foreign release that versions.yaml does not point at.
  foreign,
  superseded,
  /// The last build of a row that has left versions.yaml.
  retired,
  current,
};

struct Entry {
  WheelName name;
  ListedWheel listed;
  Standing standing = Standing::superseded;
  /// The arch and Python of each row for which it is the last build.
  std::set<std::pair<CpuArch, PythonVersion>> serves;
};

/// File name to entry, for one package in one tree.
using Package = std::map<std::string, Entry>;
using Tree = std::map<std::string, Package>;

/// Whether an installer that accepts both might take `wheel`. Between platform tags they disagree.
bool might_beat(const WheelName& wheel, const WheelName& wanted) {
  if (wheel.version != wanted.version) {
    return wheel.version > wanted.version;
  }
  return wheel.tags() != wanted.tags() || wheel.build_rank() > wanted.build_rank();
}

void yank_what_would_win_wrongly(Package& package) {
  std::set<std::pair<CpuArch, PythonVersion>> platforms;
  for (const auto& [file_name, entry] : package) {
    platforms.insert(entry.serves.begin(), entry.serves.end());
  }
  for (const auto& [arch, python] : platforms) {
    std::vector<Entry*> candidates;
    for (auto& [file_name, entry] : package) {
      if (entry.name.fits_arch(arch) && entry.name.fits_python(python)) {
        candidates.push_back(&entry);
      }
    }
    const auto wanted = std::ranges::max_element(candidates, {}, [](const Entry* entry) {
      return std::tuple(entry->standing, entry->name.version, entry->name.build_rank());
    });
    for (Entry* entry : candidates) {
      if (entry->standing < (*wanted)->standing && !entry->listed.yanked &&
          might_beat(entry->name, (*wanted)->name)) {
        entry->listed.yanked = "versions.yaml now names " + (*wanted)->listed.file_name;
      }
    }
  }
}

std::shared_ptr<WheelOrigin> origin_of(const Record& record, const RecordedWheel& wheel, const Stack& stack) {
  // A wheel that is borrowed from another stack is one that does not depend on its own.
  const auto input = [&](const char* name) {
    return record.slot.overlaps(stack) && record.inputs.contains(name) ? record.inputs.at(name) : "";
  };
  const std::string abi = input("cxx11_abi");
  return std::make_shared<WheelOrigin>(
      WheelOrigin{.component = record.slot.component,
                  .ref = record.ref,
                  .commit = record.commit,
                  .cuda = input("cuda"),
                  .torch = input("torch"),
                  .cxx11_abi = abi.empty() ? std::nullopt : std::optional(abi == "TRUE"),
                  .audited = record.serial > 0,
                  .gpu_archs = wheel.audit.gpu_archs,
                  .ptx_archs = wheel.audit.ptx_archs,
                  .glibc = wheel.audit.glibc,
                  .host = wheel.audit.host});
}

class TreeBuilder {
 public:
  TreeBuilder(const Config& config, Store& store, const Catalog& catalog,
              const std::vector<Record>& unadopted)
      : store_(store), catalog_(catalog) {
    for (const Row& row : all_rows(config)) {
      live_slots_.insert(Slot::of(row));
      live_tags_.insert(row.release_tag);
      if (row.component.world_agnostic) {
        world_agnostic_.insert(row.component.name);
      }
    }
    const auto address = [](const Record& record) { return &record; };
    std::ranges::transform(catalog.records(), std::back_inserter(records_), address);
    std::ranges::transform(unadopted, std::back_inserter(records_), address);
  }

  /// Every stack that ever was: a stack's tree stays.
  std::set<Stack> stacks() const {
    std::set<Stack> stacks;
    for (const Record* record : records_) {
      stacks.insert(record->stacks.begin(), record->stacks.end());
      if (const Stack& own = record->slot.stack; !own.cuda.empty() && !own.torch.empty()) {
        stacks.insert(own);
      }
    }
    return stacks;
  }

  std::vector<ListedWheel> list(const Stack& stack) {
    Tree tree;
    for (const Record* record : records_) {
      if (record->slot.overlaps(stack)) {
        for (const RecordedWheel& wheel : record->wheels) {
          add(tree, stack, *record, wheel);
        }
      }
    }
    borrow_from_other_stacks(tree, stack);

    std::vector<ListedWheel> wheels;
    for (auto& [name, package] : tree) {
      yank_what_would_win_wrongly(package);
      for (auto& [file_name, entry] : package) {
        wheels.push_back(std::move(entry.listed));
      }
    }
    return wheels;
  }

 private:
  Standing standing_of(const Record& record) const {
    if (record.serial == 0) {
      return live_tags_.contains(record.wheels.front().release) ? Standing::current : Standing::foreign;
    }
    if (!catalog_.is_current(record)) {
      return Standing::superseded;
    }
    return live_slots_.contains(record.slot) ? Standing::current : Standing::retired;
  }

  std::function<void(const fs::path&)> downloader(const Asset& asset) const {
    if (asset.key.empty()) {
      return nullptr;
    }
    return [&store = store_, &asset](const fs::path& file) { store.download(asset, file); };
  }

  void add(Tree& tree, const Stack& stack, const Record& record, const RecordedWheel& wheel) {
    const Asset* asset = catalog_.find_wheel(wheel);
    if (asset == nullptr) {
      return;
    }
    const std::string& name = asset->name;
    Package& package = tree[wheel.name.package()];
    const YankNote* yank = catalog_.find_yank(wheel.release, name);
    const ListedWheel listed{.file_name = name,
                             .sha256 = wheel.sha256,
                             .size = wheel.size,
                             .upload_time = wheel.upload_time,
                             .requires_python = wheel.requires_python,
                             .metadata_sha256 = wheel.metadata_sha256,
                             .yanked = yank == nullptr ? std::nullopt : yank->reason,
                             .local_file = asset->local_file,
                             .download = downloader(*asset),
                             .url = asset->url,
                             .origin = origin_of(record, wheel, stack)};
    Entry& entry = package.try_emplace(name, Entry{wheel.name, listed}).first->second;
    const Standing standing = standing_of(record);
    if (entry.listed.url != listed.url) {
      choose_between(entry, listed, standing);
    } else if (standing > entry.standing) {
      entry.listed.origin = listed.origin;
    }
    entry.standing = std::max(entry.standing, standing);
    if (standing > Standing::superseded) {
      entry.serves.emplace(record.slot.arch, record.slot.python);
    }
  }

  /// Another tool could publish one name in two releases, and a page may list it only once.
  void choose_between(Entry& entry, const ListedWheel& other, Standing standing) {
    if (std::tie(standing, other.upload_time) > std::tie(entry.standing, entry.listed.upload_time)) {
      entry.listed = other;
    }
    if (names_twice_.insert(other.file_name).second) {
      warn(
          "{} is in more than one release. The index lists the one that versions.yaml points at, or "
          "else the newest",
          other.file_name);
    }
  }

  /// The `any` wheels of world_agnostic components. A version that the stack has itself is not borrowed.
  void borrow_from_other_stacks(Tree& tree, const Stack& stack) {
    std::vector<std::pair<const Record*, const RecordedWheel*>> borrowed;
    for (const Record* record : records_) {
      if (!world_agnostic_.contains(record->slot.component) || record->slot.overlaps(stack)) {
        continue;
      }
      for (const RecordedWheel& wheel : record->wheels) {
        const WheelName& name = wheel.name;
        const auto has_that_version = [&](const auto& own) {
          return own.second.name.version == name.version;
        };
        if (name.fits_any_platform() && std::ranges::none_of(tree[name.package()], has_that_version)) {
          borrowed.emplace_back(record, &wheel);
        }
      }
    }
    for (const auto& [record, wheel] : borrowed) {
      add(tree, stack, *record, *wheel);
    }
  }

  Store& store_;
  const Catalog& catalog_;
  std::vector<const Record*> records_;
  std::set<Slot> live_slots_;
  std::set<std::string> live_tags_;
  std::set<std::string> names_twice_;
  std::set<std::string> world_agnostic_;
};

void warn_of_lost_wheels(const Catalog& catalog) {
  std::set<std::string> lost;
  for (const Record& record : catalog.records()) {
    for (const RecordedWheel& wheel : record.wheels) {
      if (catalog.find_wheel(wheel) == nullptr && lost.insert(wheel.name.text()).second) {
        warn("{}/{} is gone from the store, or has changed, so it is not listed", wheel.release, wheel.name);
      }
    }
  }
}

void warn_of_releases_without_a_stack(const Catalog& catalog) {
  std::set<std::string> adopted;
  for (const Record& record : catalog.records()) {
    adopted.insert(record.wheels.front().release);
  }
  for (const StoredRelease& release : catalog.releases()) {
    if (release.is_foreign && !adopted.contains(release.tag) && !catalog.unadopted().contains(release.tag) &&
        !catalog.is_ignored(release) && std::ranges::any_of(release.assets, [](const Asset& asset) {
          return asset.name.ends_with(".whl");
        })) {
      warn("the wheels of the release {} are not listed: its title names no CUDA and torch", release.tag);
    }
  }
}

/// A wheel is downloaded only if the store does not know its sha256.
std::vector<Record> unadopted_with_hashes(Store& store, const Catalog& catalog) {
  std::vector<Record> records;
  for (const auto& [tag, record] : catalog.unadopted()) {
    records.push_back(record);
    // Until the wheels are audited, nothing is claimed of how they were built.
    records.back().inputs.clear();
    for (RecordedWheel& wheel : records.back().wheels) {
      wheel.sha256 = store.sha256(*catalog.find_wheel(wheel));
    }
  }
  return records;
}

}  // namespace

Listing list_store(const Config& config, Store& store, const Catalog& catalog) {
  warn_of_lost_wheels(catalog);
  warn_of_releases_without_a_stack(catalog);
  const std::vector<Record> unadopted = unadopted_with_hashes(store, catalog);
  TreeBuilder builder(config, store, catalog, unadopted);
  std::set<Stack> stacks = builder.stacks();
  std::ranges::copy(stacks_of(config), std::inserter(stacks, stacks.end()));
  Listing listing{.default_stack = config.default_stack};
  for (const Stack& stack : stacks) {
    listing.trees[stack] = builder.list(stack);
  }
  listing.default_tree = listing.trees[config.default_stack];
  return listing;
}

}  // namespace wheelhouse
